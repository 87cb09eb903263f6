// checkpoint.h: saving while the program runs, so that SIGKILL loses one interval at most. Signal-safe.
//
// A sleeping thread cannot be signalled without cutting its wait short, so a watcher does the saving. It is a
// process that shares the program's memory. A thread would show in /proc and make unshare fail; this holds no
// descriptor, sends no SIGCHLD, and is passed over by wait.
#pragma once
#include <stdbool.h>
#include <stdint.h>

// Whether checkpoints are wanted now: from `checkpoint_expect` until `checkpoint_stop`.
void checkpoint_expect(void);
bool checkpoint_is_expected(void);
// Call with signals blocked, and never while the watcher is saving.
void checkpoint_stop(void);

// Starts the watcher. A run's later processes are often brief, and leave that to `checkpoint_tick`.
void checkpoint_start(void);
// From a timer signal. Where there can be no watcher, this saves.
void checkpoint_tick(uint64_t now_ns);
void checkpoint_after_fork(void);
