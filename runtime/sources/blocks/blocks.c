#include "runtime/sources/blocks/blocks.h"
#include "base/pages.h"
#include "base/sys.h"
#include "runtime/core/guest.h"
#include "runtime/core/lock.h"
#include "runtime/core/process.h"
#include "runtime/sources/blocks/cpu.h"
#include "runtime/sources/blocks/patch.h"
#include "runtime/store/live.h"

#include <string.h>

enum { SPARE_COUNTERS = 8192 }; // In each set, for libraries that are loaded later.

// Guarded by the lock of the store's blocks. A set is reused but never unmapped: a thread that the runtime
// did not see begin inherits its creator's.
static struct counter_set *sets;
static size_t set_size; // 0 if threads have no sets.
static atomic_bool has_threads;

// A copy of the store that is made meanwhile is not sound.
static bool take_lock(void)
{
    bool is_taken = block_store_lock(&block_store, &process.flags);
    store.moves_begun += is_taken;
    return is_taken;
}

static void release_lock(void)
{
    store.moves_done++;
    lock_release(&block_store.lock);
}

static void visit_all(void (*visit)(struct counters counters, size_t size))
{
    BLOCKS_EACH_MODULE (module, &block_store)
        visit(module->own, module->size);
    for (struct counter_set *set = sets; set; set = set->next)
        visit(set->counters, block_store.used_in_sets);
}

static void drop_gains(struct counters counters, size_t size)
{
    block_store_take(&block_store, counters, size, NULL);
}

static void switch_pause(struct counters counters, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        uint64_t count = __atomic_load_n(&counters.counts[i], __ATOMIC_RELAXED);
        if (count)
            counters.taken[i] += block_store.is_paused ? count : -count;
    }
}

static void follow_pause(void)
{
    if (block_store.is_paused != process_is_paused(&process)) {
        visit_all(switch_pause);
        block_store.is_paused = !block_store.is_paused;
    }
}

static struct counter_set *take_set(size_t size)
{
    struct counter_set *set = sets;
    while (set && !set->is_free)
        set = set->next;
    if (set) {
        drop_gains(set->counters, block_store.used_in_sets);
    } else if ((set = pages_get(sizeof *set + 2 * size * sizeof(uint64_t)))) {
        uint64_t *counts = (uint64_t *)(set + 1);
        *set = (struct counter_set){sets, .counters = {counts, counts + size}};
        sets = set;
    }
    if (set)
        set->is_free = !cpu_select_counters(set->counters.counts);
    return set && !set->is_free ? set : NULL;
}

static void share_among_threads(struct counted_module *module)
{
    if (!module->size)
        return;
    bool fits = module->size <= set_size - block_store.used_in_sets;
    if (!patch_increments(&module->table, &module->place,
                          fits ? block_store.used_in_sets : BLOCKS_NOT_IN_SETS)) {
        process.flags |= GMON_PROCESS_BLOCKS_LOST;
    } else if (fits) {
        module->first = block_store.used_in_sets;
        block_store.used_in_sets += module->size;
    } else {
        process.flags |= GMON_PROCESS_BLOCKS_ATOMIC;
    }
}

// Every thread must have a set before any code counts in one. New threads inherit their creator's.
static bool can_have_sets(void)
{
    BLOCKS_EACH_MODULE (module, &block_store)
        BLOCK_EACH_RECORD (item, &module->table)
            if (item->kind == BLOCK_USES_SEGMENT)
                return false;
    return process_has_one_thread() && cpu_can_select_counters();
}

static void begin_threads(void *set)
{
    if (!take_lock())
        return;
    if (!atomic_exchange(&has_threads, true)) {
        size_t size = SPARE_COUNTERS;
        BLOCKS_EACH_MODULE (module, &block_store)
            size += module->size;
        if (set && can_have_sets() && (*(struct counter_set **)set = take_set(size)))
            set_size = size;
        BLOCKS_EACH_MODULE (module, &block_store)
            share_among_threads(module);
    }
    release_lock();
}

void blocks_expect_threads(struct counter_set **set)
{
    if (block_store.module_count && !has_threads)
        guest_run(begin_threads, set);
}

void blocks_begin_thread(struct counter_set **set)
{
    // A thread that began behind our back arrives here from the first instrumented function that it calls.
    if (block_store.module_count && !has_threads && SYS(gettid) != process.pid)
        begin_threads(NULL);
    if (!set_size || *set || !take_lock())
        return;
    if (!(*set = take_set(set_size)))
        process.flags |= GMON_PROCESS_BLOCKS_LOST;
    release_lock();
}

void blocks_end_thread(struct counter_set *set)
{
    if (set && take_lock()) {
        set->is_free = true;
        release_lock();
    }
}

void blocks_follow_pause(void)
{
    if (!block_store.module_count)
        return;
    uint64_t mask = guest_block_signals();
    if (take_lock()) {
        follow_pause();
        release_lock();
    }
    guest_set_mask(mask);
}

void blocks_after_fork(void)
{
    block_store.lock = (struct lock){0};
    block_store.is_paused = process_is_paused(&process);
    visit_all(drop_gains);
    BLOCKS_EACH_MODULE (module, &block_store)
        memset(module->gains, 0, module->size * sizeof(uint64_t));
}

static size_t scratch_bytes(const struct counted_module *module)
{
    return (2 * module->size + 1) * sizeof(uint64_t);
}

static bool read_own_memory(const void *unused, const void *address, void *out, size_t size)
{
    (void)unused;
    memcpy(out, address, size);
    return true;
}

static bool add_module(const struct block_module *table)
{
    struct counted_module *module = block_store.modules;
    while (module < block_store.modules + block_store.module_count && module->is_loaded)
        module++;
    if (module == block_store.modules + BLOCKS_MODULE_LIMIT || table->version != BLOCK_TABLE_VERSION ||
        !modules_find((uintptr_t)block_code(table->records), &module->place))
        return false;
    module->size = table->counters_end - table->counters;
    module->own = (struct counters){table->counters, pages_get(scratch_bytes(module))};
    if (!module->own.taken)
        return false;
    module->gains = module->own.taken + module->size;
    module->first = BLOCKS_NOT_IN_SETS;
    follow_pause();
    module->table = *table;
    module->records = table->records;
    block_store.read = read_own_memory;
    module->is_loaded = true;
    block_store.module_count += module == block_store.modules + block_store.module_count;

    has_threads |= block_store.module_count == 1 && !process_has_one_thread();
    if (has_threads)
        share_among_threads(module);
    cpu_set_block_hooks(table->hooks);
    table->hooks->code_end = module->place.start + module->place.size;
    __atomic_store_n(&table->hooks->outside_size, -module->place.size, __ATOMIC_RELEASE);
    return true;
}

void blocks_add_module(const struct block_module *table)
{
    if (table->records == table->records_end || !take_lock())
        return;
    process.flags |= add_module(table) ? GMON_PROCESS_BLOCKS : GMON_PROCESS_BLOCKS_LOST;
    release_lock();
}

// The module must be forgotten even without the lock, since its memory is about to go.
void blocks_remove_module(const struct block_module *table)
{
    bool is_locked = take_lock();
    BLOCKS_EACH_MODULE (module, &block_store) {
        if (module->table.records != table->records)
            continue;
        module->is_loaded = false;
        if (!is_locked)
            return;
        pages_put(module->own.taken, scratch_bytes(module));
        if (module->first == BLOCKS_NOT_IN_SETS || module->first + module->size != block_store.used_in_sets)
            continue;
        // The next module gets these counters, and expects them to be blank.
        block_store.used_in_sets = module->first;
        for (struct counter_set *set = sets; set; set = set->next) {
            memset(set->counters.counts + module->first, 0, module->size * sizeof(uint64_t));
            memset(set->counters.taken + module->first, 0, module->size * sizeof(uint64_t));
        }
    }
    if (is_locked)
        release_lock();
}
