// draft.h: a view before it is ordered, while rows are still indexed by id. Private to this folder.
#pragma once
#include "analyzer/util/components.h"
#include "analyzer/util/pair_map.h"
#include "analyzer/view/view.h"

struct draft {
    struct view *view;
    const struct profile *profile;
    struct pair_map arc_by_ends, positions, line_by_position, callee_by_line;
    ARRAY(double) callee_ns; // Of each library function under each line.
};

struct edge {
    uint32_t from, to;
};

// Edges grouped by where they start, otherwise in their given order.
struct adjacency {
    uint32_t *first;          // For each node and one more.
    uint32_t *targets, *edge; // `edge` is the position in the given list.
};

struct adjacency adjacency_of(const struct edge *edges, size_t edge_count, size_t node_count);
void adjacency_free(struct adjacency *adjacency);

void draft_free(struct draft *draft); // Leaves the view.
// Whether the function has a row of its own.
bool draft_keeps(const struct draft *draft, uint32_t function);
// The arc's index; it is made if need be.
uint32_t draft_arc(struct draft *draft, uint32_t caller, uint32_t callee);
// Time at a line of a kept function: in its own code, or else under the folded function `library`.
void draft_charge(struct draft *draft, uint32_t function, const char *file, uint32_t line,
                  const struct profile_cost *cost, uint32_t library);
// Time in a folded function that none of the user's functions called.
void draft_charge_orphan(struct draft *draft, uint32_t function, const struct profile_cost *cost);

// The stages, in their order. A profile has either measured or estimated times.
void draft_measure(struct draft *draft);
void draft_count(struct draft *draft);
void draft_estimate(struct draft *draft);
void draft_order(struct draft *draft);
void view_find_cycles(struct view *view);
void view_read_sources(struct view *view);
