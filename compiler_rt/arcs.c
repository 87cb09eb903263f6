#include "compiler_rt/arcs.h"
#include "base/pages.h"
#include "compiler_rt/cpu.h"
#include "compiler_rt/layout.h"
#include "compiler_rt/slots.h"

#include <assert.h>
#include <stddef.h>

// After the entries comes one more word for each: how much of its count has been taken.
struct arc_table {
    uintptr_t mask; // Of an entry's offset in bytes.
    struct arc_table *older;
    size_t capacity;
    atomic_size_t used;
    struct arc entries[];
};

static_assert(offsetof(struct arc_table, mask) == ARC_TABLE_MASK &&
                  offsetof(struct arc_table, entries) == ARC_TABLE_ENTRIES &&
                  offsetof(struct arc, hook) == ARC_HOOK && offsetof(struct arc, site) == ARC_SITE &&
                  offsetof(struct arc, count) == ARC_COUNT && sizeof(struct arc) == ARC_SIZE,
              "layout.h is out of date");

enum { FIRST_CAPACITY = 256, LARGE_CAPACITY = 16384 };
enum { HOOK_FREE = 0, HOOK_CLAIMED = 1 };

// Tables in which every search misses, so that the hooks need no test for these two states.
static union {
    struct arc_table table;
    char room[sizeof(struct arc_table) + sizeof(struct arc)];
} no_table, suspension;

THREAD_LOCAL struct arc_table *arcs_table = &no_table.table;
atomic_bool arcs_enabled;
_Atomic uint64_t arcs_lost;

static size_t size_in_bytes(size_t capacity)
{
    return sizeof(struct arc_table) + capacity * (sizeof(struct arc) + sizeof(uint64_t));
}

// Returns the arc's entry, or the free one that ends the search.
static inline struct arc *search(struct arc_table *table, uintptr_t site, uintptr_t hook, uintptr_t function)
{
    for (uintptr_t at = (site + 2 * hook) * ARC_HASH_FACTOR >> ARC_HASH_SHIFT;; at += ARC_SIZE) {
        struct arc *entry = (struct arc *)((char *)table->entries + (at & table->mask));
        uintptr_t found = __atomic_load_n(&entry->hook, __ATOMIC_RELAXED);
        if (found == HOOK_FREE || (found == hook && entry->site == site && entry->function == function))
            return entry;
    }
}

static struct arc_table *grow(struct arc_table *full)
{
    struct arc_chain *chain = arcs_chain_of_this_thread();
    size_t capacity = full->capacity * (full->capacity < LARGE_CAPACITY ? 4 : 2);
    capacity = capacity ? capacity : FIRST_CAPACITY;
    struct arc_table *table = chain ? pages_get(size_in_bytes(capacity)) : NULL;
    if (!table)
        return NULL;
    table->mask = (capacity - 1) * ARC_SIZE;
    table->capacity = capacity;
    table->older = chain->newest;
    while (!atomic_compare_exchange_weak(&chain->newest, &table->older, table))
        continue;
    return arcs_table = table;
}

// A table is kept sparse, since every collision costs a hook a mispredicted branch. Without memory for a
// larger one it fills further, but a free entry always remains to end a search.
static struct arc_table *table_with_room(void)
{
    struct arc_table *table = arcs_table;
    if (table->used >= table->capacity / 3) {
        struct arc_table *larger = grow(table);
        table = larger ? larger : table;
    }
    if (table->used >= table->capacity - table->capacity / 8)
        return NULL;
    table->used++;
    return table;
}

void arcs_miss(uintptr_t site, uintptr_t hook, uintptr_t function)
{
    if (arcs_suspended())
        return;
    struct arc_table *table = table_with_room();
    if (!table) {
        arcs_lost++;
        return;
    }
    for (;;) {
        struct arc *entry = search(table, site, hook, function);
        uintptr_t found = HOOK_FREE;
        if (__atomic_compare_exchange_n(&entry->hook, &found, HOOK_CLAIMED, false, __ATOMIC_ACQUIRE,
                                        __ATOMIC_RELAXED)) {
            entry->site = site;
            entry->function = function;
            entry->count = 1;
            __atomic_store_n(&entry->hook, hook, __ATOMIC_RELEASE);
            return;
        }
        if (found == hook && entry->site == site && entry->function == function) {
            __atomic_fetch_add(&entry->count, 1, __ATOMIC_RELAXED);
            return;
        }
    }
}

void arcs_count(uintptr_t site, uintptr_t hook, uintptr_t function)
{
    if (!atomic_load_explicit(&arcs_enabled, memory_order_relaxed))
        return;
    struct arc *entry = search(arcs_table, site, hook, function);
    if (entry->hook != hook || entry->site != site) {
        arcs_miss(site, hook, function);
        return;
    }
    count_one(&entry->count);
    if (!(uint8_t)entry->count)
        arcs_notice(site, hook, function, entry->count);
}

__attribute__((flatten)) void arcs_own_enter(void *function, void *site)
{
    arcs_count(plain_address(site), plain_address(__builtin_return_address(0)), (uintptr_t)function);
}

// Weak, because a program that traces itself brings its own pair.
EXPORT void __cyg_profile_func_enter(void *function, void *site)
    __attribute__((weak, alias("arcs_own_enter")));
EXPORT void __cyg_profile_func_exit(void *function, void *site);

// The hook's own return address tells inlined copies apart, so no shadow stack is needed, and none can be
// upset by longjmp or an exception.
__attribute__((weak)) void __cyg_profile_func_exit(void *function, void *site)
{
    (void)function;
    (void)site;
}

struct arc_table *arcs_suspend(void)
{
    struct arc_table *table = arcs_table;
    arcs_table = &suspension.table;
    slots_suspend(true);
    return table;
}

void arcs_resume(struct arc_table *suspended)
{
    arcs_table = suspended;
    slots_suspend(arcs_suspended());
}

bool arcs_suspended(void)
{
    return arcs_table == &suspension.table;
}

void arcs_take(struct arc_chain *chain, void (*visit)(void *context, const struct arc *gain), void *context)
{
    for (struct arc_table *table = chain->newest; table; table = table->older) {
        uint64_t *taken = (uint64_t *)(table->entries + table->capacity);
        for (size_t i = 0; i < table->capacity; i++) {
            struct arc *entry = &table->entries[i];
            uintptr_t hook = __atomic_load_n(&entry->hook, __ATOMIC_ACQUIRE);
            if (hook <= HOOK_CLAIMED)
                continue;
            uint64_t count = __atomic_load_n(&entry->count, __ATOMIC_RELAXED);
            struct arc gain = {hook, entry->site, count - taken[i], entry->function};
            taken[i] = count;
            if (gain.count && visit)
                visit(context, &gain);
        }
    }
    slots_take(chain->slots, visit, context);
}

void arcs_free(struct arc_chain *chain)
{
    for (struct arc_table *table = chain->newest, *older; table; table = older) {
        older = table->older;
        pages_put(table, size_in_bytes(table->capacity));
    }
    slots_free(chain->slots);
    chain->newest = NULL;
    chain->slots = NULL;
}
