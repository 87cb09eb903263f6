// stacks.h: the stacks from which trees and source listings are drawn. Private to this folder.
#pragma once
#include "analyzer/view/view.h"

// Laid out as the profile's nodes.
struct stacks {
    const struct profile_node *nodes;
    size_t count;
    struct profile_node *estimated; // The same nodes, if they are not the profile's.
};

// A classic file has none, until narrowing has estimated them.
static inline bool view_has_stacks(const struct view *view)
{
    return !view->profile->estimated || view->derived;
}

// The profile's own, or else the likeliest ones, by its call counts.
struct stacks stacks_of(const struct profile *profile, bool has_stacks);
void stacks_free(struct stacks *stacks);

// What folding makes of a node.
struct folded {
    uint32_t row;   // That which has its time. PROFILE_NONE only if there is no time at or under it.
    uint32_t owner; // The nearest node at or above it that is not folded, or 0.
    uint32_t entry; // For a folded node with an owner, the node that the owner called; else 0.
    struct profile_cost subtree;
};

// One for each node. The caller frees the result.
struct folded *stacks_fold(const struct view *view, struct stacks stacks);
