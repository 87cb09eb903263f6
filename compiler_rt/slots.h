// slots.h: counters for hot arcs, which generated code reaches with no search. Each hook has a group of slots
// and a hash that gives each of its hot call sites a slot of its own. Every thread has its own copy of all
// slots; a slot counts only while it holds its site's tag. Signal-safe, and uses general registers only.
#pragma once
#include "compiler_rt/arcs.h"

// A slot's tag is its site XOR the key. No site is near either key, so none matches a blank slot, not even
// the 0 that a coroutine may return to; and with the wrong key, none matches any slot.
#define SLOT_KEY UINT64_C(0x6b00000000000000)
#define WRONG_SLOT_KEY UINT64_C(0x9400000000000000)

struct slot {
    uintptr_t tag;
    uint64_t count;
};

struct slot_group {
    uintptr_t hook, function;
    uint32_t first, count; // The count is a power of two.
    uint32_t multiplier;
};

// A site's slot lies at the byte offset (site * multiplier) & mask from the group's first.
static inline uint32_t slots_mask(const struct slot_group *group)
{
    return (group->count - 1) * (uint32_t)sizeof(struct slot);
}

// The calling thread's slots. While it has none, or counting is suspended, they are blank and never written.
extern THREAD_LOCAL struct slot *slots_in_use;

// A new group for `arc` and the sites of `old`, which may be NULL. One caller at a time.
// NULL if there is no room, or no hash that keeps the sites apart.
const struct slot_group *slots_regroup(const struct slot_group *old, const struct arc *arc);
// Lets the calling thread count in the group. False if the slot for `site` belongs to another.
bool slots_join(const struct slot_group *group, uintptr_t site);

// For arcs.c, which says what they do.
void slots_suspend(bool suspended);
void slots_take(struct slot_copy *copy, void (*visit)(void *context, const struct arc *gain), void *context);
void slots_free(struct slot_copy *copy);
