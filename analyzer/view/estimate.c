// Totals without stacks: each function's time is shared among its callers by their numbers of calls.
// Functions that call each other are treated as one, so that no time goes round in a circle.
#include "analyzer/view/draft.h"

// One function, or one cycle.
struct unit {
    double calls;                // From outside it.
    double total_ns, own_ns;     // `own_ns` is that of its kept functions.
    struct profile_cost library; // Folded time that is still looking for one of the user's functions.
};

struct estimate {
    struct draft *draft;
    struct adjacency calls; // `edge` indexes `arcs`.
    ARRAY(const struct profile_arc *) arcs;
    struct components components;
    struct unit *units;
};

static void find_units(struct estimate *estimate)
{
    const struct profile *profile = estimate->draft->profile;
    ARRAY(struct edge) edges = {0};
    ARRAY_EACH (arc, profile->arcs)
        if (arc->caller != PROFILE_NONE && arc->calls) {
            ARRAY_PUSH(edges, (struct edge){arc->caller, arc->callee});
            ARRAY_PUSH(estimate->arcs, arc);
        }
    estimate->calls = adjacency_of(edges.items, edges.count, profile->functions.count);
    free(edges.items);
    estimate->components = components_find(
        (struct digraph){profile->functions.count, estimate->calls.first, estimate->calls.targets});
    estimate->units = xcalloc(estimate->components.count, sizeof *estimate->units);

    const uint32_t *unit_of = estimate->components.of_node;
    ARRAY_EACH (arc, estimate->arcs)
        if (unit_of[(*arc)->caller] != unit_of[(*arc)->callee])
            estimate->units[unit_of[(*arc)->callee]].calls += (double)(*arc)->calls;
}

static void charge_samples(struct estimate *estimate)
{
    struct draft *draft = estimate->draft;
    for (size_t i = 1; i < draft->profile->nodes.count; i++) {
        const struct profile_node *node = &draft->profile->nodes.items[i];
        struct unit *unit = &estimate->units[estimate->components.of_node[node->function]];
        unit->total_ns += node->self.ns;
        if (draft_keeps(draft, node->function)) {
            draft_charge(draft, node->function, node->file, node->line, &node->self, PROFILE_NONE);
            draft->view->rows.items[node->function].total.ns += node->self.ns;
        } else {
            profile_cost_add(&unit->library, &node->self);
        }
    }
}

static void take_shares(struct estimate *estimate, uint32_t function, struct unit *unit)
{
    struct draft *draft = estimate->draft;
    for (uint32_t i = estimate->calls.first[function]; i < estimate->calls.first[function + 1]; i++) {
        const struct profile_arc *arc = estimate->arcs.items[estimate->calls.edge[i]];
        const struct unit *callee = &estimate->units[estimate->components.of_node[arc->callee]];
        if (callee == unit)
            continue;
        double share = (double)arc->calls / callee->calls;
        struct profile_cost library = {.ns = share * callee->library.ns,
                                       .samples = share * callee->library.samples,
                                       .square_ns = share * callee->library.square_ns};
        unit->total_ns += share * callee->total_ns;
        if (draft_keeps(draft, function)) {
            draft_charge(draft, function, arc->file, arc->line, &library, arc->callee);
            draft->view->rows.items[function].total.ns += share * callee->total_ns;
        } else {
            profile_cost_add(&unit->library, &library);
        }
    }
}

static void settle_unit(struct estimate *estimate, uint32_t number)
{
    struct draft *draft = estimate->draft;
    struct unit *unit = &estimate->units[number];
    const uint32_t *first = &estimate->components.members[estimate->components.first_member[number]];
    const uint32_t *end = &estimate->components.members[estimate->components.first_member[number + 1]];
    for (const uint32_t *member = first; member < end; member++)
        take_shares(estimate, *member, unit);

    // Where a cycle passes through a library, the first of the user's functions in it takes that time.
    for (const uint32_t *member = first; member < end; member++) {
        if (!draft_keeps(draft, *member))
            continue;
        struct view_row *row = &draft->view->rows.items[*member];
        profile_cost_add(&row->own, &unit->library);
        row->total.ns += unit->library.ns;
        unit->library = (struct profile_cost){0};
        unit->own_ns += row->own.ns;
    }
    if (unit->calls == 0)
        draft_charge_orphan(draft, *first, &unit->library);
}

void draft_estimate(struct draft *draft)
{
    struct estimate estimate = {.draft = draft};
    find_units(&estimate);
    charge_samples(&estimate);
    for (uint32_t number = 0; number < estimate.components.count; number++)
        settle_unit(&estimate, number);

    const uint32_t *unit_of = estimate.components.of_node;
    ARRAY_EACH (arc, draft->view->arcs) {
        const struct unit *callee = &estimate.units[unit_of[arc->callee]];
        if (unit_of[arc->caller] == unit_of[arc->callee] || callee->calls == 0)
            continue;
        double share = MIN((double)arc->calls / callee->calls, 1);
        arc->amount = arc->total_ns = share * callee->total_ns;
        arc->own_ns = share * callee->own_ns;
    }
    free(estimate.units);
    free(estimate.arcs.items);
    components_free(&estimate.components);
    adjacency_free(&estimate.calls);
}
