// regions.h: the regions that a program names through hprof.h. Signal-safe and lock-free. Times are those of
// process_active_ns.
#pragma once
#include "runtime/unwind/fold.h"

#include <stdatomic.h>
#include <stdbool.h>

enum { REGION_DEPTH = 32, REGION_LIMIT = 1024, REGION_NAME_SIZE = 112 };

// Row 0 stands for all that came after the table was full.
struct region_table {
    atomic_uint last_number;
    _Atomic uint64_t forgotten_ns;
    _Atomic uint16_t slots[2 * REGION_LIMIT]; // A hash table of row numbers.
    struct region_row {
        char name[REGION_NAME_SIZE];
        _Atomic uint64_t entries, elapsed_ns;
    } rows[REGION_LIMIT];
};

// The regions that one thread is in. Only that thread changes them.
struct regions {
    atomic_size_t depth;   // Those past REGION_DEPTH are only counted.
    volatile bool is_busy; // So that time in the clock that it calls counts as the profiler's.
    struct {
        uint32_t number;
        uint64_t since_ns;
    } open[REGION_DEPTH];
};

// Finds the row of a name, or adds one.
uint32_t regions_number(struct region_table *table, const char *name, size_t size);
size_t regions_count(const struct region_table *table);
// For how long the region at that depth has been open. One that is open twice over is timed once.
uint64_t regions_open_ns(const struct region_table *table, const struct regions *regions, size_t depth,
                         uint64_t now_ns);
// Puts the open regions outside the stack's outermost frame.
void regions_push_frames(const struct regions *regions, struct fold *stack);
// Forgets all entries and times so far. Open regions stay open.
void regions_forget(struct region_table *table, uint64_t now_ns);
