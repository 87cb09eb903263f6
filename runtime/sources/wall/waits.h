// waits.h: finds where threads are blocked, from the watcher. A sleeping thread is never signalled or
// stopped: /proc tells its pc and stack pointer and its time on and off the CPU, and the watcher shares its
// memory.
#pragma once
#include "runtime/unwind/walk.h"

// What the watcher last knew of a thread. Guarded by the store's lock.
struct waits {
    bool is_known;
    uint32_t node; // Where it was blocked, or 0.
    uint64_t seen_ns, running_ns, queued_ns, turns;
    int64_t owed_ns; // Blocked time that no stack has been charged with.
    struct stack_bounds bounds;
};

// Not signal-safe. How much thread-local storage, on either side of its pointer, the watcher must have.
size_t waits_thread_area_size(void);
// In the program, once the watcher exists. Signal-safe.
void waits_admit(long watcher);
// Why waiting time cannot be recorded, or NULL. Signal-safe.
const char *waits_refusal(void);

// In the watcher. `waits_look` returns the pause until the next look.
void waits_begin(void);
uint64_t waits_look(void);
