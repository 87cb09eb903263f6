// The costs of rows, arcs and lines, from the tree of stacks.
#include "analyzer/view/draft.h"

static uint32_t arc_into(struct draft *draft, const struct stacks *stacks, uint32_t node)
{
    struct folded folded = stacks->folded[node];
    uint32_t caller = stacks->folded[folded.caller].id;
    // A region stands above the stack, but calls nothing.
    if (!folded.caller || folded.is_own_body || !costs_any(&stacks->subtrees, node) ||
        draft->profile->functions.items[caller].kind == PROFILE_REGION)
        return PROFILE_NONE;
    uint32_t arc = draft_arc(draft, caller, folded.id);
    draft->view->arcs.items[arc].through_library |= folded.caller != stacks->parents[node];
    return arc;
}

// `arc` leads to the node's owner.
static void charge_node(struct draft *draft, const struct stacks *stacks, uint32_t node, uint32_t arc)
{
    struct view *view = draft->view;
    struct folded folded = stacks->folded[node];
    const struct profile_node *owner = &stacks->nodes[folded.owner];
    uint32_t line = draft_line(draft, folded.id, owner->file, owner->line);
    uint32_t library = folded.entry ? stacks->nodes[folded.entry].function : PROFILE_NONE;
    ARRAY_EACH (metric, draft->profile->metrics) {
        if (!view_has_stacks(view, metric))
            continue;
        struct cost cost = costs_at(&stacks->self, metric->index, node);
        draft_charge(draft, metric->index, folded.id, line, cost, library);
        if (!folded.owner)
            costs_add(&view->costs.total, metric->index, folded.id, cost);
        if (arc != PROFILE_NONE)
            costs_add(&view->costs.arc_own, metric->index, arc, (struct cost){.amount = cost.amount});
    }
}

void draft_measure(struct draft *draft, const struct stacks *stacks)
{
    struct view *view = draft->view;
    AUTO_FREE uint32_t *rows = absent_indexes(stacks->count);
    AUTO_FREE uint32_t *arcs = absent_indexes(stacks->count);
    for (uint32_t i = 1; i < stacks->count; i++)
        if (stacks->folded[i].owner == i) {
            rows[i] = stacks->folded[i].id;
            arcs[i] = arc_into(draft, stacks, i);
        }
    view->costs.total = stacks_totals(stacks, rows, draft->id_count);
    view->costs.arc_total = stacks_totals(stacks, arcs, view->arcs.count);
    for (uint32_t i = 1; i < stacks->count; i++)
        if (costs_any(&stacks->self, i))
            charge_node(draft, stacks, i, arcs[stacks->folded[i].owner]);
}
