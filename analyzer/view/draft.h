// draft.h: a view before it is ordered, while it has costs by id but no rows. Private to this folder.
#pragma once
#include "analyzer/util/adjacency.h"
#include "analyzer/util/pair_map.h"
#include "analyzer/view/stacks.h"

struct draft {
    struct view *view;
    const struct profile *profile;
    size_t id_count; // Of possible rows: the functions, and then the modules.
    struct pair_map arc_by_ends, positions, line_by_position, callee_by_line;
    ARRAY(double) callee_amounts; // Of each library function under each line.
};

// Whether the function has a row of its own.
static inline bool view_keeps(const struct view *view, uint32_t function)
{
    return !view->options.fold || !view->profile->functions.items[function].is_library;
}

// The row of a folded function that none of the user's functions called.
static inline uint32_t view_orphan_id(const struct profile *profile, uint32_t function)
{
    uint32_t module = profile->functions.items[function].module;
    return module == PROFILE_NONE ? function : profile->functions.count + module;
}

void draft_free(struct draft *draft); // Leaves the view.
// Both give an id, and make the arc or the line if need be. An unknown line is PROFILE_NONE.
uint32_t draft_arc(struct draft *draft, uint32_t caller, uint32_t callee);
uint32_t draft_line(struct draft *draft, uint32_t function, const char *file, uint32_t line);
// A cost at a line of a row: in its own code, or else under the folded function `library`.
void draft_charge(struct draft *draft, uint32_t metric, uint32_t id, uint32_t line, struct cost cost,
                  uint32_t library);

// The stages, in their order. Each metric is either measured or estimated.
void draft_measure(struct draft *draft, const struct stacks *stacks);
void draft_count(struct draft *draft);
void draft_estimate(struct draft *draft, uint32_t metric);
void draft_order(struct draft *draft);
void view_find_cycles(struct view *view, const struct stacks *stacks);
void view_read_sources(struct view *view);
