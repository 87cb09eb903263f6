#include "analyzer/view/draft.h"

void draft_free(struct draft *draft)
{
    pair_map_free(&draft->arc_by_ends);
    pair_map_free(&draft->positions);
    pair_map_free(&draft->line_by_position);
    pair_map_free(&draft->callee_by_line);
    free(draft->callee_amounts.items);
}

uint32_t draft_arc(struct draft *draft, uint32_t caller, uint32_t callee)
{
    struct view *view = draft->view;
    uint32_t id = pair_map_intern(&draft->arc_by_ends, caller, callee, view->arcs.count);
    if (id == view->arcs.count)
        ARRAY_PUSH(view->arcs, (struct view_arc){.id = id, .caller = caller, .callee = callee});
    return id;
}

uint32_t draft_line(struct draft *draft, uint32_t function, const char *file, uint32_t line)
{
    struct view *view = draft->view;
    if (!file || !line)
        return PROFILE_NONE;
    uint32_t position = pair_map_intern(&draft->positions, (uintptr_t)file, line, draft->positions.count);
    uint32_t id = pair_map_intern(&draft->line_by_position, function, position, view->lines.count);
    if (id == view->lines.count)
        ARRAY_PUSH(view->lines, (struct view_line){.id = id, .row = function, .file = file, .line = line});
    return id;
}

static void charge_library(struct draft *draft, struct view_line *line, uint32_t library, double amount)
{
    uint32_t callee = pair_map_intern(&draft->callee_by_line, line->id, library, draft->callee_amounts.count);
    if (callee == draft->callee_amounts.count)
        ARRAY_PUSH(draft->callee_amounts, 0);
    draft->callee_amounts.items[callee] += amount;
    if (draft->callee_amounts.items[callee] > line->library_amount) {
        line->library_amount = draft->callee_amounts.items[callee];
        line->library = &draft->profile->functions.items[library];
    }
}

void draft_charge(struct draft *draft, uint32_t metric, uint32_t id, uint32_t line, struct cost cost,
                  uint32_t library)
{
    struct view *view = draft->view;
    costs_add(&view->costs.own, metric, id, cost);
    if (library == PROFILE_NONE)
        costs_add(&view->costs.self, metric, id, cost);
    if (line == PROFILE_NONE)
        return;
    costs_add(&view->costs.lines, metric, line, cost);
    if (library != PROFILE_NONE && metric == view->metric->index)
        charge_library(draft, &view->lines.items[line], library, cost.amount);
}
