// checkpoint.h: saving while the program runs, so that SIGKILL loses one interval at most. Signal-safe.
//
// A sleeping thread cannot be signalled without cutting its wait short, so a watcher does the saving. It is a
// process that shares the program's memory. A thread would show in /proc and make unshare fail; this holds no
// descriptor, sends no SIGCHLD, and is passed over by wait. It also looks where threads wait, ends a delay,
// and answers hprof snapshot.
#pragma once
#include <stdbool.h>
#include <stdint.h>

// Not signal-safe. Calls `checkpoint_expect`.
void checkpoint_prepare(void);
// Whether a watcher is wanted now: from `checkpoint_expect` until `checkpoint_stop`.
void checkpoint_expect(void);
// Whether it has work that cannot wait for `checkpoint_tick`.
bool checkpoint_watcher_is_urgent(void);
// From a signal of hprof snapshot's: starts a watcher, whatever the options say.
void checkpoint_summon(void);
// Call with signals blocked, and never while the watcher is saving.
void checkpoint_stop(void);

// Starts the watcher. A run's later processes are often brief, and leave that to `checkpoint_tick`.
void checkpoint_start(void);
// From a timer signal. Where there can be no watcher, this saves.
void checkpoint_tick(uint64_t now_ns);
void checkpoint_after_fork(void);
