// derived.h: a profile after narrowing, from which a view is drawn as from any other. Private to this folder.
#pragma once
#include "analyzer/util/pool.h"
#include "analyzer/view/view.h"

// Owns its functions, nodes, arcs, slices and costs, and borrows the rest. The original functions and nodes
// keep their numbers, and have no cost if they were left out or regrouped. Its stacks are whole, even if
// estimated.
struct derived {
    struct profile profile;
    struct string_pool names;
};

// NULL if the narrowing leaves the profile as it is.
struct derived *derived_create(const struct profile *profile, const struct metric *metric,
                               const struct view_narrowing *narrowing);
void derived_free(struct derived *derived); // Accepts NULL.

// The stages, in their order.
void derived_span(struct derived *derived, struct time_span span);
void derived_filter(struct derived *derived, const struct view_narrowing *narrowing);
void derived_group(struct derived *derived, const struct view_narrowing *narrowing);
