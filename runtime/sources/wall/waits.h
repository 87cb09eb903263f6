// waits.h: finds where threads are blocked, from the watcher. A sleeping thread is never signalled or
// stopped: /proc tells its pc and stack pointer and its time on and off the CPU, and the watcher shares its
// memory.
#pragma once
#include <stdint.h>

void waits_start(void);
// In the program, once the watcher exists; 0 if there can be none. Signal-safe.
void waits_admit(int watcher);

// In the watcher. `waits_look` returns the pause until the next look.
void waits_begin(void);
uint64_t waits_look(void);
