#include "analyzer/view/tree.h"
#include "analyzer/view/draft.h"
#include "analyzer/view/stacks.h"

// A tree in which a parent precedes its children, and nothing else is in order yet.
struct growth {
    const struct view *view;
    struct view_tree_options options;
    ARRAY(struct view_node) nodes;
    struct pair_map children, positions;
};

static struct growth growth_start(const struct view *view, struct view_tree_options options)
{
    struct growth growth = {.view = view, .options = options};
    ARRAY_PUSH(growth.nodes, (struct view_node){.row = PROFILE_NONE});
    return growth;
}

static void growth_free(struct growth *growth)
{
    free(growth->nodes.items);
    pair_map_free(&growth->children);
    pair_map_free(&growth->positions);
}

static uint32_t child_of(struct growth *growth, uint32_t parent, struct view_node frame)
{
    uint64_t position = frame.file ? pair_map_intern(&growth->positions, (uintptr_t)frame.file, frame.line,
                                                     growth->positions.count + 1)
                                   : 0;
    uint32_t index = pair_map_intern(&growth->children, position << 32 | parent, (uintptr_t)frame.function,
                                     growth->nodes.count);
    frame.parent = parent;
    if (index == growth->nodes.count)
        ARRAY_PUSH(growth->nodes, frame);
    return index;
}

static uint32_t child_for_row(struct growth *growth, uint32_t parent, uint32_t row,
                              const struct profile_node *at)
{
    bool has_line = at && at->file && growth->options.by_line;
    return child_of(growth, parent,
                    (struct view_node){.function = growth->view->rows.items[row].function,
                                       .row = row,
                                       .file = has_line ? at->file : NULL,
                                       .line = has_line ? at->line : 0});
}

static void grow_top_down(struct growth *growth)
{
    const struct view *view = growth->view;
    struct stacks stacks = stacks_of(view->profile, view_has_stacks(view));
    AUTO_FREE struct folded *folded = stacks_fold(view, stacks);
    AUTO_FREE uint32_t *place = xcalloc(stacks.count, sizeof *place); // Of each node that is not folded.
    for (uint32_t i = 1; i < stacks.count; i++) {
        const struct profile_node *node = &stacks.nodes[i];
        uint32_t row = folded[i].row, owner = folded[i].owner;
        if (row == PROFILE_NONE || profile_cost_is_empty(&folded[i].subtree))
            continue;
        if (owner == i) {
            // As in the arcs, a function that hands its loop body to a library is not recursive.
            uint32_t caller = folded[node->parent].owner, above = place[caller];
            if (caller != node->parent && folded[caller].row == row)
                above = growth->nodes.items[above].parent;
            place[i] = child_for_row(growth, above, row, node);
        }
        if (profile_cost_is_empty(&node->self))
            continue;
        uint32_t leaf = owner ? place[owner] : child_for_row(growth, 0, row, NULL);
        if (folded[i].entry && growth->options.name_libraries) {
            uint32_t library = stacks.nodes[folded[i].entry].function;
            leaf = child_of(growth, leaf,
                            (struct view_node){.function = &view->profile->functions.items[library],
                                               .row = PROFILE_NONE});
        }
        profile_cost_add(&growth->nodes.items[leaf].own, &node->self);
    }
    for (size_t i = growth->nodes.count; i-- > 0;) {
        struct view_node *node = &growth->nodes.items[i];
        profile_cost_add(&node->total, &node->own);
        if (i)
            profile_cost_add(&growth->nodes.items[node->parent].total, &node->total);
    }
    stacks_free(&stacks);
}

static bool is_too_small(const struct growth *growth, const struct view_node *node)
{
    return view_share(growth->view, &node->total) < growth->options.min_percent;
}

// All stacks advance a frame at a time, so those under a node that is too small are dropped at once.
static void grow_inverted(struct growth *growth, const struct growth *top_down)
{
    struct climber {
        uint32_t leaf, at; // In the top-down tree.
        uint32_t place;    // In the inverted one.
    };
    const struct view_node *from = top_down->nodes.items;
    ARRAY(struct climber) climbers = {0};
    for (uint32_t i = 1; i < top_down->nodes.count; i++)
        if (!profile_cost_is_empty(&from[i].own))
            ARRAY_PUSH(climbers, (struct climber){i, i, 0});
    growth->nodes.items[0].total = from[0].total;

    while (climbers.count) {
        ARRAY_EACH (climber, climbers) {
            const struct view_node *at = &from[climber->at];
            climber->place = child_of(growth, climber->place,
                                      (struct view_node){.function = at->function, .row = at->row});
            climber->at = at->parent;
            struct view_node *node = &growth->nodes.items[climber->place];
            profile_cost_add(&node->total, &from[climber->leaf].own);
            if (!climber->at)
                profile_cost_add(&node->own, &from[climber->leaf].own);
        }
        size_t left = 0;
        ARRAY_EACH (climber, climbers)
            if (climber->at && !is_too_small(growth, &growth->nodes.items[climber->place]))
                climbers.items[left++] = *climber;
        climbers.count = left;
    }
    free(climbers.items);
}

static int by_rising_total(const void *left, const void *right, void *view)
{
    const struct view_node *a = *(const struct view_node *const *)left,
                           *b = *(const struct view_node *const *)right;
    int order = COMPARE(view_amount(view, &a->total), view_amount(view, &b->total));
    order = order ? order : strcmp(b->function->name, a->function->name);
    return order ? order : COMPARE(b, a);
}

static struct view_tree put_in_order(const struct growth *growth)
{
    const struct view_node *nodes = growth->nodes.items;
    ARRAY(struct edge) edges = {0};
    for (uint32_t i = 1; i < growth->nodes.count; i++)
        if (!is_too_small(growth, &nodes[i]))
            ARRAY_PUSH(edges, (struct edge){nodes[i].parent, i});
    struct adjacency children = adjacency_of(edges.items, edges.count, growth->nodes.count);
    free(edges.items);

    struct view_tree tree = {0};
    AUTO_FREE uint32_t *place = xcalloc(growth->nodes.count, sizeof *place);
    ARRAY(const struct view_node *) pending = {0};
    ARRAY_PUSH(pending, nodes);
    while (pending.count) {
        size_t old = pending.items[--pending.count] - nodes, waiting = pending.count;
        struct view_node node = nodes[old];
        node.parent = place[node.parent];
        node.depth = old ? tree.nodes.items[node.parent].depth + 1 : 0;
        node.end = tree.nodes.count + 1;
        tree.depth = MAX(tree.depth, node.depth);
        place[old] = tree.nodes.count;
        ARRAY_PUSH(tree.nodes, node);
        for (uint32_t i = children.first[old]; i < children.first[old + 1]; i++)
            ARRAY_PUSH(pending, &nodes[children.targets[i]]);
        qsort_r(pending.items + waiting, pending.count - waiting, sizeof(void *), by_rising_total,
                (void *)growth->view);
    }
    for (size_t i = tree.nodes.count - 1; i > 0; i--) {
        struct view_node *parent = &tree.nodes.items[tree.nodes.items[i].parent];
        parent->end = MAX(parent->end, tree.nodes.items[i].end);
    }
    free(pending.items);
    adjacency_free(&children);
    return tree;
}

static void find_arcs(const struct view *view, struct view_tree *tree, bool inverted)
{
    struct pair_map arc_by_ends = {0};
    for (uint32_t i = 0; i < view->arcs.count; i++)
        pair_map_intern(&arc_by_ends, view->arcs.items[i].caller, view->arcs.items[i].callee, i);
    ARRAY_EACH (node, tree->nodes) {
        uint32_t above = tree->nodes.items[node->parent].row;
        node->arc = inverted ? pair_map_find(&arc_by_ends, node->row, above)
                             : pair_map_find(&arc_by_ends, above, node->row);
    }
    pair_map_free(&arc_by_ends);
}

static bool has_exact_calls(const struct profile_function *function)
{
    return function->counted && function->calls_exact;
}

// Whether the arc has all of its callee's calls.
static bool is_only_way_in(const struct view *view, const struct view_arc *arc)
{
    const struct profile_function *callee = view->rows.items[arc->callee].function;
    return arc->counted && has_exact_calls(callee) && arc->calls == callee->calls;
}

static void count_top_down(const struct view *view, struct view_tree *tree)
{
    // Whether every call of the node's function has the node's stack.
    AUTO_FREE bool *is_alone = xcalloc(tree->nodes.count, sizeof *is_alone);
    for (size_t i = 1; i < tree->nodes.count; i++) {
        struct view_node *node = &tree->nodes.items[i];
        if (node->row == PROFILE_NONE)
            continue;
        const struct view_arc *arc = node->arc == PROFILE_NONE ? NULL : &view->arcs.items[node->arc];
        bool is_exact = has_exact_calls(node->function);
        if (!view->rows.items[node->row].callers.count || (is_exact && node->function->calls == 1)) {
            // A region may start or end in the middle of a call, which then has two stacks.
            is_alone[i] = !view->profile->regions.count;
            node->calls_known = is_exact;
            node->calls = is_exact ? node->function->calls : 0;
        } else if (arc && arc->counted && is_exact && is_alone[node->parent]) {
            is_alone[i] = is_only_way_in(view, arc);
            node->calls_known = true;
            node->calls = arc->calls;
        }
    }
}

static void count_inverted(const struct view *view, struct view_tree *tree)
{
    for (size_t i = 1; i < tree->nodes.count; i++) {
        struct view_node *node = &tree->nodes.items[i];
        const struct view_node *callee = &tree->nodes.items[node->parent];
        const struct view_arc *arc = node->arc == PROFILE_NONE ? NULL : &view->arcs.items[node->arc];
        if (node->depth == 1 && has_exact_calls(node->function)) {
            node->calls_known = true;
            node->calls = node->function->calls;
        } else if (arc && arc->counted && callee->calls_known &&
                   (node->depth == 2 || is_only_way_in(view, arc))) {
            node->calls_known = true;
            node->calls = node->depth == 2 ? arc->calls : callee->calls;
        }
    }
}

struct view_tree view_tree_create(const struct view *view, struct view_tree_options options)
{
    options.by_line &= !options.inverted;
    struct growth top_down = growth_start(view, options), inverted = growth_start(view, options);
    grow_top_down(&top_down);
    if (options.inverted)
        grow_inverted(&inverted, &top_down);
    struct view_tree tree = put_in_order(options.inverted ? &inverted : &top_down);
    growth_free(&top_down);
    growth_free(&inverted);

    find_arcs(view, &tree, options.inverted);
    if (options.inverted)
        count_inverted(view, &tree);
    else if (!options.by_line)
        count_top_down(view, &tree);
    return tree;
}

void view_tree_free(struct view_tree *tree)
{
    free(tree->nodes.items);
    *tree = (struct view_tree){0};
}
