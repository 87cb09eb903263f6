// intercept.h: under --wall, calls for the locks that record no owner go through wrappers: read-write locks,
// and OpenMP's critical sections and locks. A wrapper notes in its thread what that waits for and holds, with
// plain stores. Otherwise nothing is redirected.
#pragma once
#include <stdint.h>

void intercept_start(void); // Not signal-safe.
void intercept_after_fork(void);
// How many threads wait for the lock now. Signal-safe.
uint32_t intercept_count_waiters(uintptr_t lock);
