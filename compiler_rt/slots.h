// slots.h: counters for hot arcs, which generated code reaches with no search. Each hook has a group of slots
// and a hash that gives each of its hot call sites a slot of its own. Every thread counts in its own copy of
// the group, and a slot counts only while it holds its site's tag. Runs in hooks, as arcs.h does.
#pragma once
#include "compiler_rt/arcs.h"

// Groups are never changed or freed, since a thread may be counting in one at any time.
struct slot_group {
    uint32_t multiplier;
    uint16_t first; // Of all slots. The group lies within one block.
    uint16_t count; // A power of two.
};

// A site's slot lies at the byte offset (site * multiplier) & mask from the group's first.
static inline uint32_t slots_mask(struct slot_group group)
{
    return (group.count - 1U) * (uint32_t)sizeof(struct slot);
}

// The calling thread's slots in each block. Until it joins a group there, they are blank and never written.
extern THREAD_LOCAL struct slot *slots_in_use[SLOT_BLOCKS];

// Makes a group for one site and those of `old`, which may be NULL. One caller at a time. False if there is
// no room, or no hash that keeps the sites apart.
bool slots_regroup(const struct slot_group *old, uintptr_t site, const struct arc_names *names,
                   struct slot_group *out);
// Lets the calling thread count in the group. False if the slot for `site` belongs to another arc.
bool slots_join(struct slot_group group, uintptr_t site, const struct arc_names *names);
// Registers a word for generated code to read the key from. One caller at a time, SLOT_KEY_COPIES in all.
void slots_add_key(_Atomic uintptr_t *key);
