// watcher.h: a process that shares the program's memory, for what cannot be done from a signal handler: a
// sleeping thread cannot be signalled without cutting its wait short. Signal-safe; call with signals blocked.
//
// There is none by default. It is made for --wall, where it looks where threads wait; and where hprof run is
// not there to do it, for checkpoints, the end of a delay and hprof snapshot. A thread would show in /proc
// and make unshare fail. This is no child of the program, holds none of its descriptors, and never keeps a
// right that the program has given up.
#pragma once
#include <stdbool.h>
#include <stdint.h>

// Starts it if it is wanted. A run's later processes are often brief, so unless `is_urgent` or it has work
// that cannot wait, that is left to `watcher_tick`.
void watcher_start(bool is_urgent);
// Needs the store's `saving` lock, which it holds while it works. None starts while the store `has_ended`.
void watcher_stop(void);
// From a signal of hprof snapshot's: starts one, whatever the options say.
void watcher_summon(void);
// Around a change of the program's rights, in any thread.
void watcher_suspend(void);
void watcher_resume(void);
// hprof run cannot find an orphan, and may have ended. Needs no blocked signals.
void watcher_notice_orphaning(void);
// From a timer signal. Replaces one that has gone, and saves a checkpoint that nobody else has saved.
void watcher_tick(uint64_t now_ns);
void watcher_after_fork(void);
