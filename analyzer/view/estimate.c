// The costs of rows, arcs and lines for a metric without callers. As in gprof, a cycle is one level.
#include "analyzer/view/draft.h"
#include "analyzer/view/sharing.h"

struct estimate {
    struct draft *draft;
    uint32_t metric;
    struct call_graph graph;
    struct sharing sharing;
    // For each level:
    struct cost *library; // Folded cost that is still looking for one of the user's functions.
    double *own;          // That of its kept functions.
};

// `own` is the part of `total` that is in the function's code, or in the folded function `library`.
static void charge(struct estimate *estimate, uint32_t function, const char *file, uint32_t line,
                   struct cost own, struct cost total, uint32_t library)
{
    struct draft *draft = estimate->draft;
    if (!view_keeps(draft->view, function)) {
        cost_add(&estimate->library[estimate->sharing.level_of[function]], own);
        return;
    }
    uint32_t line_id = own.amount > 0 ? draft_line(draft, function, file, line) : PROFILE_NONE;
    draft_charge(draft, estimate->metric, function, line_id, own, library);
    costs_add(&draft->view->costs.total, estimate->metric, function, total);
}

static void settle_level(struct estimate *estimate, uint32_t level)
{
    struct view *view = estimate->draft->view;
    const struct sharing *sharing = &estimate->sharing;
    for (uint32_t i = sharing->arcs.first[level]; i < sharing->arcs.first[level + 1]; i++) {
        const struct profile_arc *arc = estimate->graph.arcs.items[sharing->arcs.edge[i]];
        uint32_t callee = sharing->arcs.targets[i];
        double share = sharing_share(sharing, arc->caller, arc->callee, arc->calls);
        charge(estimate, arc->caller, arc->file, arc->line, cost_share(estimate->library[callee], share),
               cost_share(sharing->totals[callee], share), arc->callee);
    }

    // Where a cycle passes through a library, the first of the user's functions in it takes that cost.
    const struct components *cycles = &estimate->graph.cycles;
    struct cost *library = &estimate->library[level];
    for (uint32_t i = cycles->first_member[level]; i < cycles->first_member[level + 1]; i++) {
        uint32_t member = cycles->members[i];
        if (!view_keeps(view, member))
            continue;
        charge(estimate, member, NULL, 0, *library, *library, member);
        *library = (struct cost){0};
        estimate->own[level] += costs_amount(&view->costs.own, estimate->metric, member);
    }
    if (sharing->calls[level] == 0) {
        uint32_t orphan = view_orphan_id(view->profile, cycles->members[cycles->first_member[level]]);
        draft_charge(estimate->draft, estimate->metric, orphan, PROFILE_NONE, *library, PROFILE_NONE);
        costs_add(&view->costs.total, estimate->metric, orphan, *library);
    }
}

void draft_estimate(struct draft *draft, uint32_t metric)
{
    struct view *view = draft->view;
    const struct profile *profile = draft->profile;
    struct call_graph graph = call_graph_create(profile);
    struct sharing sharing = sharing_create(profile, &graph, graph.cycles.of_node, metric);
    AUTO_FREE struct cost *library = xcalloc(graph.cycles.count, sizeof *library);
    AUTO_FREE double *own = xcalloc(graph.cycles.count, sizeof *own);
    struct estimate estimate = {draft, metric, graph, sharing, library, own};
    costs_clear(&view->costs.total, metric);
    costs_clear(&view->costs.arc_total, metric);
    for (size_t i = 1; i < profile->nodes.count; i++) {
        const struct profile_node *node = &profile->nodes.items[i];
        struct cost cost = costs_at(&profile->costs, metric, i);
        charge(&estimate, node->function, node->file, node->line, cost, cost, PROFILE_NONE);
    }
    for (uint32_t level = 0; level < graph.cycles.count; level++)
        settle_level(&estimate, level);
    ARRAY_EACH (arc, view->arcs) {
        uint32_t level = sharing.level_of[arc->callee];
        double share = sharing_share(&sharing, arc->caller, arc->callee, arc->calls);
        costs_add(&view->costs.arc_total, metric, arc->id, cost_share(sharing.totals[level], share));
        costs_add(&view->costs.arc_own, metric, arc->id, (struct cost){.amount = share * own[level]});
    }
    sharing_free(&sharing);
    call_graph_free(&graph);
}
