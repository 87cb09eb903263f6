#include "analyzer/view/derived.h"
#include "analyzer/view/stacks.h"

#define COPY_ITEMS(array, from, from_count)                                                                 \
    ((array).items =                                                                                        \
         (from_count) ? xmemdup(from, (from_count) * sizeof *(from), (from_count) * sizeof *(from)) : NULL, \
     (array).count = (array).capacity = (from_count))

bool view_filters(const struct view_narrowing *narrowing)
{
    return narrowing->focus.count || narrowing->ignore.count;
}

bool view_groups(const struct view_narrowing *narrowing)
{
    return narrowing->unit != VIEW_FUNCTION || narrowing->by_thread || narrowing->by_cpu;
}

static void point_into(struct profile *profile, const struct profile_event **event)
{
    if (*event)
        *event = &profile->events[(*event)->slot];
}

struct derived *derived_create(const struct profile *profile, const struct view_narrowing *narrowing)
{
    if (!view_filters(narrowing) && !view_groups(narrowing))
        return NULL;
    struct derived *derived = xcalloc(1, sizeof *derived);
    struct profile *copy = &derived->profile;
    *copy = *profile;
    struct stacks stacks = stacks_of(profile, !profile->estimated);
    COPY_ITEMS(copy->nodes, stacks.nodes, stacks.count);
    stacks_free(&stacks);
    COPY_ITEMS(copy->functions, profile->functions.items, profile->functions.count);
    COPY_ITEMS(copy->arcs, profile->arcs.items, profile->arcs.count);
    COPY_ITEMS(copy->slices, profile->slices.items, profile->slices.count);
    copy->moments.count = 0;
    point_into(copy, &copy->waiting);
    point_into(copy, &copy->cycles);
    point_into(copy, &copy->instructions);
    point_into(copy, &copy->ranking);
    ARRAY_EACH (function, copy->functions)
        function->rank_self = function->rank_total = (struct profile_spread){0};

    if (view_filters(narrowing))
        derived_filter(derived, narrowing);
    if (view_groups(narrowing))
        derived_group(derived, narrowing);
    return derived;
}

void derived_free(struct derived *derived)
{
    if (!derived)
        return;
    free(derived->profile.functions.items);
    free(derived->profile.nodes.items);
    free(derived->profile.arcs.items);
    free(derived->profile.slices.items);
    pool_free(&derived->names);
    free(derived);
}
