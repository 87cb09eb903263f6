// sharing.h: totals without stacks. Each function's cost is shared among its callers by their numbers of
// calls, and so on up to the roots. Private to this folder.
#pragma once
#include "analyzer/profile/profile.h"
#include "analyzer/util/adjacency.h"
#include "analyzer/util/components.h"

// The profile's arcs that have a caller and calls, as a graph of functions.
struct call_graph {
    ARRAY(const struct profile_arc *) arcs;
    struct adjacency callees, callers; // `edge` indexes `arcs`.
    struct components cycles;          // A function that is in no cycle is a component by itself.
};

struct call_graph call_graph_create(const struct profile *profile);
void call_graph_free(struct call_graph *graph);

// So that no cost goes round in a circle, each function is given a level, and only a call to a lower level
// has a share. Functions on one level are treated as one.
struct sharing {
    const uint32_t *level_of;
    struct adjacency arcs; // From each level; `edge` indexes the graph's `arcs`.
    double *calls;         // Into each level, from higher ones.
    struct cost *totals;   // Of each level, with its shares of the lower ones.
};

// Borrows `level_of`, which has a number for each function, below the number of functions.
struct sharing sharing_create(const struct profile *profile, const struct call_graph *graph,
                              const uint32_t *level_of, uint32_t metric);
void sharing_free(struct sharing *sharing);
// The part of the callee's level that these calls account for, from 0 to 1.
double sharing_share(const struct sharing *sharing, uint32_t caller, uint32_t callee, uint64_t calls);
