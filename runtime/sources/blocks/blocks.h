// blocks.h: looks after the counters that `hprof instrument` puts into a module (compiler_rt/block_table.h).
//
// As compiled, a module counts in its own memory, which is exact for one thread. When a second one comes,
// every increment is patched to count in a set of counters that belongs to the running thread. Where that is
// not possible it is patched to be atomic, and where code cannot be patched at all the profile says so.
//
// Signal-safe. Each function returns at once in a process without such modules.
#pragma once
#include "runtime/store/blocks.h"

// These two block signals themselves.
// In a thread that is about to create another. `set` is its own, or NULL if the runtime has not met it.
void blocks_expect_threads(struct counter_set **set);
// After a pause has begun or ended. Counters never stop, so what they gain during a pause is left out.
void blocks_follow_pause(void);

// The rest need signals blocked.
// In the thread itself, before it runs any of the program. Its set is NULL at first.
void blocks_begin_thread(struct counter_set **set);
// Once the thread is gone. Accepts NULL.
void blocks_end_thread(struct counter_set *set);
// In the child, before its threads are seen to: forgets the parent's counts.
void blocks_after_fork(void);
void blocks_add_module(const struct block_module *table);
// Its counts must have been collected.
void blocks_remove_module(const struct block_module *table);
