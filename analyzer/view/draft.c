#include "analyzer/view/draft.h"

struct adjacency adjacency_of(const struct edge *edges, size_t edge_count, size_t node_count)
{
    struct adjacency result = {xcalloc(node_count + 2, sizeof(uint32_t)),
                               xcalloc(edge_count, sizeof(uint32_t)), xcalloc(edge_count, sizeof(uint32_t))};
    for (size_t i = 0; i < edge_count; i++)
        result.first[edges[i].from + 2]++;
    for (size_t node = 0; node < node_count; node++)
        result.first[node + 2] += result.first[node + 1];
    for (size_t i = 0; i < edge_count; i++) {
        uint32_t slot = result.first[edges[i].from + 1]++;
        result.targets[slot] = edges[i].to;
        result.edge[slot] = i;
    }
    return result;
}

void adjacency_free(struct adjacency *adjacency)
{
    free(adjacency->first);
    free(adjacency->targets);
    free(adjacency->edge);
}

void draft_free(struct draft *draft)
{
    pair_map_free(&draft->arc_by_ends);
    pair_map_free(&draft->positions);
    pair_map_free(&draft->line_by_position);
    pair_map_free(&draft->callee_by_line);
    free(draft->callee_ns.items);
}

bool draft_keeps(const struct draft *draft, uint32_t function)
{
    return !draft->view->options.fold || !draft->profile->functions.items[function].is_library;
}

uint32_t draft_arc(struct draft *draft, uint32_t caller, uint32_t callee)
{
    struct view *view = draft->view;
    uint32_t index = pair_map_intern(&draft->arc_by_ends, caller, callee, view->arcs.count);
    if (index == view->arcs.count)
        ARRAY_PUSH(view->arcs, (struct view_arc){.caller = caller, .callee = callee});
    return index;
}

static void charge_line(struct draft *draft, struct view_line key, const struct profile_cost *cost,
                        uint32_t library)
{
    struct view *view = draft->view;
    uint32_t position =
        pair_map_intern(&draft->positions, (uintptr_t)key.file, key.line, draft->positions.count);
    uint32_t index = pair_map_intern(&draft->line_by_position, key.row, position, view->lines.count);
    if (index == view->lines.count)
        ARRAY_PUSH(view->lines, key);
    struct view_line *line = &view->lines.items[index];
    profile_cost_add(&line->own, cost);
    if (library == PROFILE_NONE)
        return;

    uint32_t callee = pair_map_intern(&draft->callee_by_line, index, library, draft->callee_ns.count);
    if (callee == draft->callee_ns.count)
        ARRAY_PUSH(draft->callee_ns, 0);
    draft->callee_ns.items[callee] += view_amount(view, cost);
    if (draft->callee_ns.items[callee] > line->library_amount) {
        line->library_amount = draft->callee_ns.items[callee];
        line->library = &draft->profile->functions.items[library];
    }
}

void draft_charge(struct draft *draft, uint32_t function, const char *file, uint32_t line,
                  const struct profile_cost *cost, uint32_t library)
{
    struct view_row *row = &draft->view->rows.items[function];
    profile_cost_add(&row->own, cost);
    if (library == PROFILE_NONE)
        profile_cost_add(&row->self, cost);
    if (file && line && view_amount(draft->view, cost) > 0)
        charge_line(draft, (struct view_line){.row = function, .file = file, .line = line}, cost, library);
}

void draft_charge_orphan(struct draft *draft, uint32_t function, const struct profile_cost *cost)
{
    uint32_t module = draft->profile->functions.items[function].module;
    struct view_row *row =
        &draft->view->rows
             .items[module == PROFILE_NONE ? function : draft->profile->functions.count + module];
    profile_cost_add(&row->self, cost);
    profile_cost_add(&row->own, cost);
    profile_cost_add(&row->total, cost);
}
