#include "analyzer/view/waits.h"
#include "analyzer/util/pair_map.h"
#include "analyzer/view/stacks.h"

static int by_thread_then_time(const void *left, const void *right)
{
    const struct view_wait *a = left, *b = right;
    if (a->thread != b->thread)
        return COMPARE(a->thread, b->thread);
    return a->ns != b->ns ? COMPARE(b->ns, a->ns) : COMPARE(a->node, b->node);
}

static void gather(const struct view *view, struct view_waits *result)
{
    const struct profile *profile = view->profile;
    struct stacks stacks = stacks_as_recorded(view);
    struct pair_map index_of = {0};
    for (size_t i = 0; i < profile->slices.count; i++) {
        const struct profile_slice *slice = &profile->slices.items[i];
        if (slice->thread == PROFILE_NONE)
            continue;
        double ns = costs_amount(&profile->slice_costs, profile->waiting->index, i);
        result->threads[slice->thread].cpu_ns += costs_amount(&profile->slice_costs, METRIC_CPU, i);
        result->threads[slice->thread].waiting_ns += ns;
        if (ns <= 0)
            continue;
        const struct folded *fold = &stacks.folded[slice->node];
        struct view_wait wait = {
            .thread = slice->thread, .node = fold->owner ? fold->owner : slice->node, .ns = ns};
        if (fold->entry)
            wait.call = &profile->functions.items[profile->nodes.items[fold->entry].function];
        uint32_t index = pair_map_intern(&index_of, (uint64_t)wait.thread << 32 | wait.node,
                                         (uintptr_t)wait.call, result->waits.count);
        if (index < result->waits.count)
            result->waits.items[index].ns += ns;
        else
            ARRAY_PUSH(result->waits, wait);
    }
    pair_map_free(&index_of);
    stacks_free(&stacks);
}

static void rank(const struct profile *profile, struct view_waits *result)
{
    struct pair_map index_of = {0};
    ARRAY_EACH (wait, result->waits) {
        uint32_t index = pair_map_intern(&index_of, wait->node, (uintptr_t)wait->call, result->ranking.count);
        if (index >= result->ranking.count)
            ARRAY_PUSH(result->ranking, (struct view_wait){.node = wait->node, .call = wait->call});
        result->ranking.items[index].ns += wait->ns;
        result->ranking.items[index].thread_count += profile->threads.items[wait->thread].count;
    }
    pair_map_free(&index_of);
    ARRAY_SORT(result->ranking, by_thread_then_time);
}

struct view_waits view_waits(const struct view *view)
{
    struct view_waits result = {.threads = xcalloc(view->profile->threads.count, sizeof *result.threads)};
    if (view->profile->waiting && !view_groups(&view->options.narrowing))
        gather(view, &result);
    ARRAY_SORT(result.waits, by_thread_then_time);
    for (uint32_t i = 0; i < result.waits.count; i++) {
        struct view_range *range = &result.threads[result.waits.items[i].thread].waits;
        if (!range->count++)
            range->first = i;
    }
    rank(view->profile, &result);
    return result;
}

void view_waits_free(struct view_waits *waits)
{
    free(waits->waits.items);
    free(waits->ranking.items);
    free(waits->threads);
}
