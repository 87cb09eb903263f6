// blocks.h: the counters of code built by `hprof instrument`, and how they become rows of blocks and arcs.
// Signal-safe. The functions touch only what they are given, so they also work on a copy of the store.
#pragma once
#include "compiler_rt/block_table.h"
#include "runtime/core/lock.h"
#include "runtime/core/modules.h"
#include "runtime/store/record.h"

enum { BLOCKS_MODULE_LIMIT = 256 };
#define BLOCKS_NOT_IN_SETS SIZE_MAX

// Only the program writes `counts`. What a counter has gained since it was last collected is count - taken,
// and during a pause 0 - taken.
struct counters {
    uint64_t *counts, *taken;
};

// One thread's counters, for all modules.
struct counter_set {
    struct counter_set *next;
    bool is_free;
    struct counters counters;
};

struct counted_module {
    atomic_bool is_loaded;
    struct block_module table;          // Its pointers are the process's, also in a copy.
    const struct block_record *records; // The table's, where they can be read.
    struct place place;
    size_t size;         // How many counters it has.
    struct counters own; // Those in the module. They go to the process's first thread.
    uint64_t *gains;     // Room for one collection; otherwise zero.
    size_t first;        // Of its counters in each set, or BLOCKS_NOT_IN_SETS.
};

struct block_store {
    struct lock lock; // Comes after the store's.
    // Reads the process's memory. False if it cannot.
    bool (*read)(const void *context, const void *address, void *out, size_t size);
    const void *context;
    size_t used_in_sets; // How many counters of each set belong to modules.
    bool is_paused;
    atomic_size_t module_count;
    struct counted_module modules[BLOCKS_MODULE_LIMIT];
};

#define BLOCKS_EACH_MODULE(module, blocks)                              \
    for (struct counted_module *module = (blocks)->modules;             \
         module < (blocks)->modules + (blocks)->module_count; module++) \
        if (module->is_loaded)

// Takes the lock, or else notes in the process's flags that counts are lost.
bool block_store_lock(struct block_store *blocks, atomic_uint *process_flags);
// Needs the lock. Adds what the counters have gained to `gains`, or drops it if that is NULL. Returns whether
// there was any.
bool block_store_take(const struct block_store *blocks, struct counters counters, size_t size,
                      uint64_t *gains);
// Takes the lock. Adds to a thread's record what it has counted since the last call. `set` may be NULL.
void block_store_collect(struct block_store *blocks, const struct counter_set *set, bool is_first_thread,
                         struct record *record, atomic_uint *process_flags);
