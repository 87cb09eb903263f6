// The runtime's end of compiler_rt/block_table.h: an instrumented module's first constructor and its last
// destructor call these.
#include "runtime/sources/blocks/blocks.h"
#include "compiler_rt/block_table.h"
#include "runtime/core/guest.h"
#include "runtime/core/modules.h"
#include "runtime/entry/lifetime.h"
#include "runtime/store/live.h"

enum { PATIENCE_MS = 5000 };

static void add(void *table)
{
    blocks_add_module(table);
}

EXPORT void __hprof_add_blocks(const struct block_module *module)
{
    process_start();
    if (process.started && !process.settings.no_counts)
        guest_run(add, (void *)module);
}

static void collect_and_remove(void *table)
{
    if (lock_take(&store.lock, PATIENCE_MS)) {
        for (struct thread *thread = store.first_thread; thread; thread = thread->next)
            store_collect(&store, thread);
        lock_release(&store.lock);
    } else {
        process.flags |= GMON_PROCESS_BLOCKS_LOST;
    }
    blocks_remove_module(table);
}

// A module that was loaded at the start stays, and other modules' destructors may still call it.
EXPORT void __hprof_remove_blocks(const struct block_module *module)
{
    struct place place;
    if (process.started && module->records != module->records_end &&
        !modules_find_lasting((uintptr_t)block_code(module->records), &place))
        guest_run(collect_and_remove, (void *)module);
}
