// regions.h: the regions that a program names through hprof.h. Signal-safe and lock-free.
#pragma once
#include "base/buffer.h"
#include "runtime/unwind/fold.h"

#include <stdatomic.h>

enum { REGION_DEPTH = 32 };

// The regions that one thread is in. Only that thread changes them.
struct regions {
    atomic_size_t depth;   // Those past REGION_DEPTH are only counted.
    volatile bool is_busy; // So that time in the clock that it calls counts as the profiler's.
    struct {
        uint32_t number;
        uint64_t since_ns; // By process_active_ns.
    } open[REGION_DEPTH];
};

void regions_begin(struct regions *regions, const char *name, size_t size);
// False if none is open.
bool regions_end(struct regions *regions);
// Puts the open regions outside the stack's outermost frame.
void regions_push_frames(const struct regions *regions, struct fold *stack);
bool regions_exist(void);
// Forgets all entries and times so far. Open regions stay open.
void regions_forget(void);
// Needs the store's lock. Fills `chunk` with the table, or returns false if that would be empty.
bool regions_put(struct buffer *chunk);
