// descriptors.h: work that needs file descriptors, done where the program cannot notice. Signal-safe.
//
// A program may count on getting the lowest free number, close every number from another thread, fork, or
// have none left. So unless it has one thread and numbers to spare, the work is done by a short-lived helper
// task with a descriptor table of its own, while the caller waits.
#pragma once

// Call with signals blocked. `work` closes what it opens, and returns 0 or -errno, which is passed on.
long descriptors_lend(long (*work)(void *), void *argument);
