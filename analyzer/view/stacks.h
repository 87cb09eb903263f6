// stacks.h: a view's stacks with libraries folded, from which its rows, trees and listings are all drawn.
// Private to this folder.
#pragma once
#include "analyzer/view/view.h"

// What folding makes of a node.
struct folded {
    uint32_t id;      // Of the row that has its cost.
    uint32_t owner;   // The nearest node at or above it that is not folded, or 0.
    uint32_t entry;   // For a folded node with an owner, the node that the owner called; else 0.
    uint32_t caller;  // Its parent's owner.
    bool is_own_body; // That caller is its own function, which handed a loop body to a library, as in OpenMP.
};

struct stacks {
    const struct profile_node *nodes;
    size_t count;
    struct costs self, subtrees;
    uint32_t *parents;
    struct folded *folded;
    bool is_guessed; // The nodes and `self` are not the profile's.
};

// Whether the view's profile has the callers of this metric. Narrowing guesses them where it needs them.
static inline bool view_has_stacks(const struct view *view, const struct metric *metric)
{
    return !metric->lacks_callers || view->derived;
}

struct stacks stacks_as_recorded(const struct view *view);
// The same, unless the view's metric lacks callers: then the likeliest ones, by the call counts.
struct stacks stacks_create(const struct view *view);
void stacks_free(struct stacks *stacks);
// For each key, the cost of the stacks that pass through a node with that key. A sample counts once.
struct costs stacks_totals(const struct stacks *stacks, const uint32_t *keys, size_t key_count);
