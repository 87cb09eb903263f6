// tree.h: a view's stacks as a tree, for flame graphs, call trees and the exports. It is folded and narrowed
// as the rows are, and borrows its view. For a metric without callers the tree is estimated from the call
// counts; each function's own cost is still the measured one.
#pragma once
#include "analyzer/view/view.h"

struct view_tree_options {
    bool inverted; // Functions with a cost of their own first, and their callers under them.
    bool by_line;  // Keep frames apart by the line at which they stood. Top-down only.
    bool
        name_libraries; // In a folded view, show the library function that a row called, above its callbacks.
    double min_percent; // Leave out smaller nodes. Their cost stays in their parent's total.
};

struct view_node {
    uint32_t id;
    const struct profile_function *function; // NULL for the root.
    uint32_t row;                            // PROFILE_NONE for the root and for a named library function.
    uint32_t parent, depth;
    uint32_t end;     // The index after its last descendant, so its next sibling if it has one.
    uint32_t arc;     // The view's arc between it and its parent, or PROFILE_NONE.
    const char *file; // With `by_line`; NULL if unknown.
    uint32_t line;
    struct cost own; // Of the stacks that end here; inverted, of those that start here.
    struct cost total;
    // Calls are counted per arc, not per stack, so `calls` is known only where no other stack can have made
    // them. Inverted, they are the calls of the function at depth 1 that came this way.
    uint64_t calls;
    bool calls_known;
};

// Depth first, with siblings by falling total. nodes[0] is the root, at depth 0.
struct view_tree {
    ARRAY(struct view_node) nodes;
    uint32_t depth;          // The greatest.
    struct costs own, total; // Of the nodes, by their ids, in every metric.
};

struct view_tree view_tree_create(const struct view *view, struct view_tree_options options);
void view_tree_free(struct view_tree *tree);
