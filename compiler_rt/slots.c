#include "compiler_rt/slots.h"
#include "base/pages.h"

enum { HASHES_TO_TRY = 128, SITE_CLAIMED = 1 };

static uint32_t next_slot;
static struct slot blank[SLOTS_IN_BLOCK];
THREAD_LOCAL struct slot *slots_in_use[SLOT_BLOCKS] = {[0 ... SLOT_BLOCKS - 1] = blank};

static struct slot_owner *owners_of(struct slot_group group)
{
    return arcs_shared.owners[group.first / SLOTS_IN_BLOCK] + group.first % SLOTS_IN_BLOCK;
}

static uint32_t index_of(struct slot_group group, uintptr_t site)
{
    return ((uint32_t)site * group.multiplier & slots_mask(group)) / sizeof(struct slot);
}

struct member {
    uintptr_t site;
    uint64_t site_name;
};

static bool keeps_apart(struct slot_group group, const struct member *members, size_t count)
{
    uint64_t used[SLOTS_IN_BLOCK / 64] = {0};
    for (size_t i = 0; i < count; i++) {
        uint32_t index = index_of(group, members[i].site);
        if (used[index / 64] >> index % 64 & 1)
            return false;
        used[index / 64] |= UINT64_C(1) << index % 64;
    }
    return true;
}

// Several sites get room to spare, so that later ones are likely to fit in without a new group.
static bool find_hash(struct slot_group *group, const struct member *members, size_t count)
{
    const uint32_t golden_ratio = 0x9e3779b1;
    for (group->count = 1; group->count <= SLOTS_IN_BLOCK; group->count *= 2) {
        bool has_room = count == 1 || group->count >= 4 * count;
        for (uint32_t i = 0; has_room && i < HASHES_TO_TRY; i++) {
            group->multiplier = (2 * i + 1) * golden_ratio;
            if (keeps_apart(*group, members, count))
                return true;
        }
    }
    return false;
}

static bool find_room(struct slot_group *group)
{
    uint32_t first = next_slot, left = SLOTS_IN_BLOCK - first % SLOTS_IN_BLOCK;
    first += group->count > left ? left : 0;
    uint32_t block = first / SLOTS_IN_BLOCK;
    if (block == SLOT_BLOCKS)
        return false;
    if (!arcs_shared.owners[block])
        arcs_shared.owners[block] = pages_get(SLOTS_IN_BLOCK * sizeof(struct slot_owner));
    if (!arcs_shared.owners[block])
        return false;
    group->first = (uint16_t)first;
    next_slot = first + group->count;
    return true;
}

bool slots_regroup(const struct slot_group *old, uintptr_t site, const struct arc_names *names,
                   struct slot_group *out)
{
    static struct member members[SLOTS_IN_BLOCK + 1];
    size_t count = 0;
    members[count++] = (struct member){site, names->site};
    for (uint32_t i = 0; old && i < old->count; i++) {
        const struct slot_owner *owner = &owners_of(*old)[i];
        uintptr_t other = owner->site;
        if (other > SITE_CLAIMED && other != site)
            members[count++] = (struct member){other, owner->names.site};
    }
    if (!find_hash(out, members, count) || !find_room(out))
        return false;
    struct slot_owner *owners = owners_of(*out);
    for (uint32_t i = 0; i < out->count; i++)
        owners[i].names = *names;
    for (size_t i = 0; i < count; i++) {
        struct slot_owner *owner = &owners[index_of(*out, members[i].site)];
        owner->names.site = members[i].site_name;
        owner->site = members[i].site;
    }
    return true;
}

// A signal handler may get here too, and finish first.
static struct slot_counts *counts_of_this_thread(size_t block)
{
    struct arc_chain *chain = arcs_chain_of_this_thread();
    if (chain && !chain->blocks[block]) {
        struct slot_counts *fresh = pages_get(sizeof *fresh), *none = NULL;
        if (!atomic_compare_exchange_strong(&chain->blocks[block], &none, fresh))
            pages_put(fresh, sizeof *fresh);
    }
    return chain ? chain->blocks[block] : NULL;
}

bool slots_join(struct slot_group group, uintptr_t site, const struct arc_names *names)
{
    struct slot_owner *owners = owners_of(group), *wanted = &owners[index_of(group, site)];
    uintptr_t unclaimed = 0;
    if (wanted->names.function != names->function)
        return false;
    if (atomic_compare_exchange_strong(&wanted->site, &unclaimed, SITE_CLAIMED)) {
        wanted->names.site = names->site;
        wanted->site = site;
    }
    if (wanted->site != site)
        return false;
    struct slot_counts *counts = counts_of_this_thread(group.first / SLOTS_IN_BLOCK);
    for (uint32_t i = 0; counts && i < group.count; i++)
        if (owners[i].site > SITE_CLAIMED)
            counts->slots[group.first % SLOTS_IN_BLOCK + i].tag = owners[i].site ^ SLOT_KEY;
    if (counts)
        slots_in_use[group.first / SLOTS_IN_BLOCK] = counts->slots;
    return true;
}

void slots_add_key(_Atomic uintptr_t *key)
{
    size_t i = 0;
    while (arcs_shared.keys[i])
        i++;
    *key = WRONG_SLOT_KEY;
    arcs_shared.keys[i] = key;
    // Whoever changes the state from now on also writes this key.
    for (bool is_on = false; is_on != (arcs_shared.state == ARCS_ON);) {
        is_on = !is_on;
        *key = is_on ? SLOT_KEY : WRONG_SLOT_KEY;
    }
}
