// loops.h: the costs of a view's loops. The profile must have been loaded `with_loops`.
#pragma once
#include "analyzer/view/view.h"

struct view_loop {
    const struct profile_loop *loop;
    struct cost own;         // Of the stacks on which it is the innermost loop.
    struct cost total;       // With the loops in it and in all that it calls. A sample counts once.
    double own_ns, total_ns; // The same in the view's time.
    // Its counts are of the whole run, so a narrowed view has none. The rates are NAN where unknown.
    bool is_counted;
    double trip_ns, flops_per_ns;
};

// By falling `own`. Those that have no cost and no trips are left out. The caller frees the items.
typedef ARRAY(struct view_loop) view_loop_list;
view_loop_list view_loops(const struct view *view);
