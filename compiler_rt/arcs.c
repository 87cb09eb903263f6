#include "compiler_rt/arcs.h"
#include "base/pages.h"
#include "compiler_rt/cpu.h"
#include "compiler_rt/layout.h"

#include <assert.h>

static_assert(offsetof(struct arc_table, mask) == ARC_TABLE_MASK &&
                  offsetof(struct arc_table, entries) == ARC_TABLE_ENTRIES &&
                  offsetof(struct arc, hook) == ARC_HOOK && offsetof(struct arc, site) == ARC_SITE &&
                  offsetof(struct arc, count) == ARC_COUNT && sizeof(struct arc) == ARC_SIZE &&
                  offsetof(struct arcs_shared, state) == 0 && ARCS_ON == ARCS_STATE_ON,
              "layout.h is out of date");

enum { FIRST_CAPACITY = 128, LARGE_CAPACITY = 8192 };

// Tables in which every search misses, so that the hooks need no test for these two states.
static union {
    struct arc_table table;
    char room[sizeof(struct arc_table) + sizeof(struct arc)];
} no_table, suspension;

THREAD_LOCAL struct arc_table *arcs_table = &no_table.table;
_Alignas(64) struct arcs_shared arcs_shared;

// A search starts at this offset and goes on to the first free entry.
static inline uintptr_t first_offset(uintptr_t site, uintptr_t hook)
{
    return (site + 2 * hook) * ARC_HASH_FACTOR >> ARC_HASH_SHIFT;
}

static inline struct arc *entry_at(struct arc_table *table, uintptr_t offset)
{
    return (struct arc *)((char *)table->entries + (offset & table->mask));
}

static void grow(const struct arc_table *full)
{
    struct arc_chain *chain = arcs_chain_of_this_thread();
    size_t capacity = full->capacity * (full->capacity < LARGE_CAPACITY ? 4 : 2);
    capacity = capacity ? capacity : FIRST_CAPACITY;
    struct arc_table *table = chain ? pages_get(arc_table_size(capacity)) : NULL;
    if (!table)
        return;
    table->mask = (capacity - 1) * ARC_SIZE;
    table->capacity = capacity;
    table->older = chain->newest;
    while (!atomic_compare_exchange_weak(&chain->newest, &table->older, table))
        continue;
    // A signal handler may have added a newer one meanwhile.
    do
        arcs_table = table = chain->newest;
    while (table != chain->newest);
}

static bool are_equal(const struct arc_names *a, const struct arc_names *b)
{
    return a->hook == b->hook && a->site == b->site && a->function == b->function;
}

// Finds the entry with these addresses and names, and puts it back in use if it was retired. An entry whose
// addresses have passed to another library is retired on the way.
static struct arc *find_by_names(struct arc_table *table, const struct arc *arc,
                                 const struct arc_names *names)
{
    for (uintptr_t at = first_offset(arc->site, arc->hook);; at += ARC_SIZE) {
        struct arc *entry = entry_at(table, at);
        uintptr_t hook = __atomic_load_n(&entry->hook, __ATOMIC_ACQUIRE);
        if (hook == HOOK_FREE)
            return NULL;
        if ((hook != arc->hook && hook != HOOK_RETIRED) || entry->site != arc->site ||
            entry->function != arc->function)
            continue;
        bool is_same = are_equal(&arc_table_note(table, entry)->names, names);
        __atomic_store_n(&entry->hook, is_same ? arc->hook : HOOK_RETIRED, __ATOMIC_RELEASE);
        if (is_same)
            return entry;
    }
}

// A table is kept sparse, since every collision costs a hook a mispredicted branch. Without memory for a
// larger one it fills further, but a free entry always remains to end a search. If a signal handler adds the
// same arc meanwhile, there are two entries, and both are taken.
static bool insert(const struct arc *arc, const struct arc_names *names)
{
    if (arcs_table->used >= arcs_table->capacity / 3)
        grow(arcs_table);
    struct arc_table *table = arcs_table;
    if (table->used >= table->capacity - table->capacity / 8)
        return false;
    table->used++;
    for (uintptr_t at = first_offset(arc->site, arc->hook);; at += ARC_SIZE) {
        struct arc *entry = entry_at(table, at);
        uintptr_t expected = HOOK_FREE;
        if (!__atomic_compare_exchange_n(&entry->hook, &expected, HOOK_CLAIMED, false, __ATOMIC_ACQUIRE,
                                         __ATOMIC_RELAXED))
            continue;
        entry->site = arc->site;
        entry->function = arc->function;
        entry->count = 1;
        arc_table_note(table, entry)->names = *names;
        __atomic_store_n(&entry->hook, arc->hook, __ATOMIC_RELEASE);
        return true;
    }
}

void arcs_miss(uintptr_t site, uintptr_t hook, uintptr_t function)
{
    if (arcs_suspended() || (arcs_shared.state == ARCS_ASK && !arcs_ask()))
        return;
    struct arc arc = {.hook = hook, .site = site, .function = function};
    struct arc_names names = arcs_name(site, hook, function);
    struct arc *entry = find_by_names(arcs_table, &arc, &names);
    if (entry)
        count_one(&entry->count);
    else if (insert(&arc, &names))
        arcs_notice(site, hook, function, 1);
    else
        arcs_shared.lost++;
}

// The entry with these addresses, or NULL.
static inline struct arc *find(struct arc_table *table, uintptr_t site, uintptr_t hook, uintptr_t function)
{
    for (uintptr_t at = first_offset(site, hook);; at += ARC_SIZE) {
        struct arc *entry = entry_at(table, at);
        uintptr_t found = __atomic_load_n(&entry->hook, __ATOMIC_RELAXED);
        if (found == hook && entry->site == site && entry->function == function)
            return entry;
        if (found == HOOK_FREE)
            return NULL;
    }
}

void arcs_count(uintptr_t site, uintptr_t hook, uintptr_t function)
{
    enum arcs_state state = atomic_load_explicit(&arcs_shared.state, memory_order_relaxed);
    struct arc *entry = state == ARCS_ON ? find(arcs_table, site, hook, function) : NULL;
    if (entry) {
        count_one(&entry->count);
        if (!(uint8_t)entry->count)
            arcs_notice(site, hook, function, entry->count);
    } else if (state != ARCS_OFF) {
        arcs_miss(site, hook, function);
    }
}

void arcs_own_enter(void *function, void *site)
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

void arcs_set_state(enum arcs_state state)
{
    arcs_shared.state = state;
    for (size_t i = 0; i < SLOT_KEY_COPIES && arcs_shared.keys[i]; i++)
        *arcs_shared.keys[i] = state == ARCS_ON ? SLOT_KEY : WRONG_SLOT_KEY;
}

struct arc_table *arcs_suspend(void)
{
    struct arc_table *table = arcs_table;
    arcs_table = &suspension.table;
    return table;
}

void arcs_resume(struct arc_table *suspended)
{
    arcs_table = suspended;
}

bool arcs_suspended(void)
{
    return arcs_table == &suspension.table;
}
