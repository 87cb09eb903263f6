#include "analyzer/view/derived.h"
#include "analyzer/view/guess.h"

#define COPY_ITEMS(array, from, from_count)                                                                 \
    ((array).items =                                                                                        \
         (from_count) ? xmemdup(from, (from_count) * sizeof *(from), (from_count) * sizeof *(from)) : NULL, \
     (array).count = (array).capacity = (from_count))

bool view_filters(const struct view_narrowing *narrowing)
{
    return narrowing->focus.count || narrowing->ignore.count || narrowing->span.to_ns;
}

bool view_groups(const struct view_narrowing *narrowing)
{
    return narrowing->unit != VIEW_FUNCTION || narrowing->by_thread || narrowing->by_cpu;
}

static void point_into(struct profile *profile, const struct metric **metric)
{
    if (*metric)
        *metric = &profile->metrics.items[(*metric)->index];
}

struct derived *derived_create(const struct profile *profile, const struct metric *metric,
                               const struct view_narrowing *narrowing)
{
    if (!view_filters(narrowing) && !view_groups(narrowing))
        return NULL;
    struct derived *derived = xcalloc(1, sizeof *derived);
    struct profile *copy = &derived->profile;
    *copy = *profile;
    if (metric->lacks_callers) {
        struct guessed guessed = guess_stacks(profile, metric);
        copy->nodes.items = guessed.nodes;
        copy->nodes.count = copy->nodes.capacity = guessed.count;
        copy->costs = guessed.costs;
        copy->slices.count = 0;
    } else {
        COPY_ITEMS(copy->nodes, profile->nodes.items, profile->nodes.count);
        copy->costs = costs_copy(&profile->costs, profile->nodes.count);
    }
    COPY_ITEMS(copy->functions, profile->functions.items, profile->functions.count);
    COPY_ITEMS(copy->arcs, profile->arcs.items, profile->arcs.count);
    COPY_ITEMS(copy->slices, profile->slices.items, copy->slices.count);
    copy->slice_costs = costs_copy(&profile->slice_costs, copy->slices.count);
    copy->lines.count = copy->blocks.count = 0; // Executions cannot be divided among stacks.
    point_into(copy, &copy->waiting);
    point_into(copy, &copy->cycles);
    point_into(copy, &copy->instructions);

    if (narrowing->span.to_ns)
        derived_span(derived, narrowing->span);
    if (view_filters(narrowing))
        derived_filter(derived, narrowing);
    if (view_groups(narrowing))
        derived_group(derived, narrowing);
    profile_sum_metrics(copy);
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
    costs_free(&derived->profile.costs);
    costs_free(&derived->profile.slice_costs);
    pool_free(&derived->names);
    free(derived);
}
