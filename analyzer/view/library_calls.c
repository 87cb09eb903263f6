#include "analyzer/view/library_calls.h"
#include "analyzer/util/pair_map.h"
#include "analyzer/view/stacks.h"

struct tally {
    view_library_calls calls;
    struct pair_map call_by_site, part_by_function;
    ARRAY(double) parts; // The cost of each function's own code under each call.
};

static uint32_t call_at(struct tally *tally, const struct profile *profile, const struct profile_node *site,
                        uint32_t callee)
{
    uint32_t index = pair_map_intern(&tally->call_by_site, (uintptr_t)site->file,
                                     (uint64_t)site->line << 32 | callee, tally->calls.count);
    if (index >= tally->calls.count)
        ARRAY_PUSH(tally->calls, (struct view_library_call){.callee = &profile->functions.items[callee],
                                                            .file = site->file,
                                                            .line = site->line});
    return index;
}

static void charge(struct tally *tally, uint32_t index, const struct profile_function *function,
                   struct cost cost)
{
    struct view_library_call *call = &tally->calls.items[index];
    cost_add(&call->cost, cost);
    uint32_t part = pair_map_intern(&tally->part_by_function, index, (uintptr_t)function, tally->parts.count);
    if (part >= tally->parts.count)
        ARRAY_PUSH(tally->parts, 0);
    tally->parts.items[part] += cost.amount;
    if (function->kind == PROFILE_NAMED && tally->parts.items[part] > call->busiest_amount) {
        call->busiest = function;
        call->busiest_amount = tally->parts.items[part];
    }
}

static int by_falling_cost(const void *left, const void *right)
{
    const struct view_library_call *a = left, *b = right;
    return COMPARE(b->cost.amount, a->cost.amount) ?: COMPARE(a->line, b->line) ?: COMPARE(a->callee, b->callee);
}

view_library_calls view_library_calls_of(const struct view *view, const struct view_row *row)
{
    const struct profile *profile = view->profile;
    struct stacks stacks = stacks_create(view);
    struct tally tally = {0};
    for (uint32_t i = 1; i < stacks.count; i++) {
        struct folded folded = stacks.folded[i];
        if (folded.id != row->id || !folded.entry || costs_amount(&stacks.self, view->metric->index, i) <= 0)
            continue;
        uint32_t call =
            call_at(&tally, profile, &stacks.nodes[folded.owner], stacks.nodes[folded.entry].function);
        charge(&tally, call, &profile->functions.items[stacks.nodes[i].function],
               costs_at(&stacks.self, view->metric->index, i));
    }
    ARRAY_SORT(tally.calls, by_falling_cost);
    pair_map_free(&tally.call_by_site);
    pair_map_free(&tally.part_by_function);
    free(tally.parts.items);
    stacks_free(&stacks);
    return tally.calls;
}
