// The times of rows, arcs and lines, from the tree of stacks.
#include "analyzer/profile/tree.h"
#include "analyzer/view/draft.h"

// For each node of the profile.
struct tree {
    size_t count;
    uint32_t *parent;
    uint32_t *row;   // PROFILE_NONE if it is folded.
    uint32_t *arc;   // The one that leads to it, or PROFILE_NONE.
    uint32_t *owner; // The nearest node at or above it that has a row, or 0.
    uint32_t *entry; // For a folded node, the library function that its owner called.
    struct profile_cost *subtree;
};

static uint32_t arc_into(struct draft *draft, const struct tree *tree, uint32_t node)
{
    uint32_t parent = tree->parent[node], caller = tree->owner[parent];
    bool through_library = caller != parent;
    // A function that hands its own loop body to a library, as in OpenMP, is not recursive.
    if (!caller || (through_library && tree->row[caller] == tree->row[node]))
        return PROFILE_NONE;
    // A region stands above the stack, but calls nothing.
    if (profile_cost_is_empty(&tree->subtree[node]) ||
        draft->profile->functions.items[tree->row[caller]].kind == PROFILE_REGION)
        return PROFILE_NONE;
    uint32_t arc = draft_arc(draft, tree->row[caller], tree->row[node]);
    draft->view->arcs.items[arc].through_library |= through_library;
    return arc;
}

static void link_nodes(struct draft *draft, struct tree *tree)
{
    const struct profile_node *nodes = draft->profile->nodes.items;
    for (size_t i = tree->count - 1; i > 0; i--) {
        tree->parent[i] = nodes[i].parent;
        profile_cost_add(&tree->subtree[i], &nodes[i].self);
        profile_cost_add(&tree->subtree[nodes[i].parent], &tree->subtree[i]);
    }
    for (uint32_t i = 1; i < tree->count; i++) {
        uint32_t parent = nodes[i].parent, function = nodes[i].function;
        if (draft_keeps(draft, function)) {
            tree->row[i] = function;
            tree->owner[i] = i;
            tree->entry[i] = PROFILE_NONE;
            tree->arc[i] = arc_into(draft, tree, i);
        } else {
            tree->row[i] = tree->arc[i] = PROFILE_NONE;
            tree->owner[i] = tree->owner[parent];
            tree->entry[i] = tree->owner[parent] == parent ? function : tree->entry[parent];
        }
    }
}

static void charge_own_times(struct draft *draft, const struct tree *tree)
{
    const struct profile_node *nodes = draft->profile->nodes.items;
    for (size_t i = 1; i < tree->count; i++) {
        uint32_t owner = tree->owner[i];
        if (!owner) {
            draft_charge_orphan(draft, nodes[i].function, &nodes[i].self);
            continue;
        }
        draft_charge(draft, nodes[owner].function, nodes[owner].file, nodes[owner].line, &nodes[i].self,
                     tree->entry[i]);
        if (tree->arc[owner] != PROFILE_NONE)
            draft->view->arcs.items[tree->arc[owner]].own_ns += nodes[i].self.ns;
    }
}

static void charge_totals(struct view *view, const struct tree *tree)
{
    AUTO_FREE bool *opens_row = tree_outermost(tree->parent, tree->row, tree->count, view->rows.count);
    AUTO_FREE bool *opens_arc = tree_outermost(tree->parent, tree->arc, tree->count, view->arcs.count);
    for (size_t i = 1; i < tree->count; i++) {
        if (opens_row[i])
            profile_cost_add(&view->rows.items[tree->row[i]].total, &tree->subtree[i]);
        if (opens_arc[i]) {
            view->arcs.items[tree->arc[i]].total_ns += tree->subtree[i].ns;
            view->arcs.items[tree->arc[i]].amount += view_amount(view, &tree->subtree[i]);
        }
    }
}

void draft_measure(struct draft *draft)
{
    size_t count = draft->profile->nodes.count;
    AUTO_FREE uint32_t *numbers = xcalloc(count, 5 * sizeof *numbers);
    AUTO_FREE struct profile_cost *subtree = xcalloc(count, sizeof *subtree);
    struct tree tree = {.count = count,
                        .parent = numbers,
                        .row = numbers + count,
                        .arc = numbers + 2 * count,
                        .owner = numbers + 3 * count,
                        .entry = numbers + 4 * count,
                        .subtree = subtree};
    link_nodes(draft, &tree);
    charge_own_times(draft, &tree);
    charge_totals(draft->view, &tree);
}
