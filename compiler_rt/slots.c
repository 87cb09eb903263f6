#include "compiler_rt/slots.h"
#include "base/pages.h"

enum { SLOT_LIMIT = 1 << 16, GROUP_LIMIT = 1 << 14, LARGEST_GROUP = 1024, HASHES_TO_TRY = 128 };

// Groups are never changed or freed, since a thread may be counting in one at any time.
static struct plan {
    struct slot_group groups[GROUP_LIMIT];
    _Atomic uintptr_t sites[SLOT_LIMIT]; // Each is set once.
} * plan;
static atomic_size_t group_count;
static uint32_t slot_count;

struct slot_copy {
    struct slot slots[SLOT_LIMIT];
    uint64_t taken[SLOT_LIMIT];
    _Atomic uint32_t reach; // No slot from here on has been joined.
};

enum { BYTES_PER_SLOT = sizeof(struct slot) + sizeof(uint64_t) };

static struct slot blank[SLOT_LIMIT];
THREAD_LOCAL struct slot *slots_in_use = blank;
static THREAD_LOCAL struct slot_copy *own_copy;

static uint32_t index_of(const struct slot_group *group, uintptr_t site)
{
    return ((uint32_t)site * group->multiplier & slots_mask(group)) / sizeof(struct slot);
}

static bool keeps_apart(const struct slot_group *group, const uintptr_t *sites, size_t count)
{
    uint64_t used[LARGEST_GROUP / 64] = {0};
    for (size_t i = 0; i < count; i++) {
        uint32_t index = index_of(group, sites[i]);
        if (used[index / 64] >> index % 64 & 1)
            return false;
        used[index / 64] |= UINT64_C(1) << index % 64;
    }
    return true;
}

// Several sites get room to spare, so that later ones are likely to fit in without a new group.
static bool find_hash(struct slot_group *group, const uintptr_t *sites, size_t count)
{
    for (group->count = 1; group->count <= LARGEST_GROUP; group->count *= 2) {
        bool has_room = count == 1 || group->count >= 4 * count;
        for (uint32_t i = 0; has_room && i < HASHES_TO_TRY; i++) {
            group->multiplier = (2 * i + 1) * 0x9e3779b1;
            if (keeps_apart(group, sites, count))
                return true;
        }
    }
    return false;
}

const struct slot_group *slots_regroup(const struct slot_group *old, const struct arc *arc)
{
    static uintptr_t sites[LARGEST_GROUP + 1];
    size_t count = 0;
    if (group_count == GROUP_LIMIT || (!plan && !(plan = pages_reserve(sizeof *plan))))
        return NULL;
    sites[count++] = arc->site;
    for (uint32_t i = 0; old && i < old->count; i++) {
        sites[count] = plan->sites[old->first + i];
        count += sites[count] && sites[count] != arc->site;
    }
    struct slot_group *group = &plan->groups[group_count];
    *group = (struct slot_group){.hook = arc->hook, .function = arc->function, .first = slot_count};
    if (!find_hash(group, sites, count) || group->count > SLOT_LIMIT - slot_count)
        return NULL;
    for (size_t i = 0; i < count; i++)
        plan->sites[group->first + index_of(group, sites[i])] = sites[i];
    slot_count += group->count;
    pages_count(sizeof *group + group->count * sizeof *plan->sites);
    group_count++;
    return group;
}

// A signal handler may get here too, and finish first.
static struct slot_copy *copy_of_this_thread(void)
{
    struct arc_chain *chain = own_copy ? NULL : arcs_chain_of_this_thread();
    struct slot_copy *copy = chain ? pages_reserve(sizeof *copy) : NULL, *other = NULL;
    if (copy && !atomic_compare_exchange_strong(&chain->slots, &other, copy))
        pages_release(copy, sizeof *copy, 0);
    if (copy)
        own_copy = chain->slots;
    return own_copy;
}

bool slots_join(const struct slot_group *group, uintptr_t site)
{
    uintptr_t owner = 0;
    _Atomic uintptr_t *wanted = &plan->sites[group->first + index_of(group, site)];
    bool fits = *wanted == site || (!*wanted && atomic_compare_exchange_strong(wanted, &owner, site));
    struct slot_copy *copy = fits ? copy_of_this_thread() : NULL;
    if (!copy)
        return fits;
    uint32_t end = group->first + group->count, reach = copy->reach;
    while (reach < end && !atomic_compare_exchange_weak(&copy->reach, &reach, end))
        continue;
    if (reach < end)
        pages_count((size_t)(end - reach) * BYTES_PER_SLOT);
    for (uint32_t i = group->first; i < end; i++)
        if (plan->sites[i])
            copy->slots[i].tag = plan->sites[i] ^ SLOT_KEY;
    slots_in_use = copy->slots;
    return true;
}

void slots_suspend(bool suspended)
{
    slots_in_use = suspended || !own_copy ? blank : own_copy->slots;
}

void slots_take(struct slot_copy *copy, void (*visit)(void *context, const struct arc *gain), void *context)
{
    for (size_t number = 0; copy && number < group_count; number++) {
        const struct slot_group *group = &plan->groups[number];
        for (uint32_t i = group->first; i < group->first + group->count && i < copy->reach; i++) {
            uint64_t count = plan->sites[i] ? __atomic_load_n(&copy->slots[i].count, __ATOMIC_RELAXED) : 0;
            if (!count || count == copy->taken[i])
                continue;
            struct arc gain = {group->hook, plan->sites[i], count - copy->taken[i], group->function};
            copy->taken[i] = count;
            if (visit)
                visit(context, &gain);
        }
    }
}

void slots_free(struct slot_copy *copy)
{
    if (copy)
        pages_release(copy, sizeof *copy, (size_t)copy->reach * BYTES_PER_SLOT);
}
