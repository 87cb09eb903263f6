#include "analyzer/view/tree.h"
#include "analyzer/view/draft.h"

// A node of a tree in which a parent precedes its children, and nothing else is in order yet.
struct shoot {
    const struct profile_function *function;
    uint32_t row;
    const char *file;
    uint32_t line;
};

struct growth {
    const struct view *view;
    struct view_tree_options options;
    ARRAY(struct shoot) shoots;
    ARRAY(uint32_t) parents;
    struct pair_map children, positions;
    struct costs own, total;
};

static struct growth growth_start(const struct view *view, struct view_tree_options options)
{
    struct growth growth = {.view = view, .options = options};
    ARRAY_PUSH(growth.shoots, (struct shoot){.row = PROFILE_NONE});
    ARRAY_PUSH(growth.parents, 0);
    return growth;
}

// Leaves the costs.
static void growth_free(struct growth *growth)
{
    free(growth->shoots.items);
    free(growth->parents.items);
    pair_map_free(&growth->children);
    pair_map_free(&growth->positions);
}

static uint32_t child_of(struct growth *growth, uint32_t parent, struct shoot shoot)
{
    uint64_t position = shoot.file ? pair_map_intern(&growth->positions, (uintptr_t)shoot.file, shoot.line,
                                                     growth->positions.count + 1)
                                   : 0;
    uint32_t index = pair_map_intern(&growth->children, position << 32 | parent, (uintptr_t)shoot.function,
                                     growth->shoots.count);
    if (index == growth->shoots.count) {
        ARRAY_PUSH(growth->shoots, shoot);
        ARRAY_PUSH(growth->parents, parent);
    }
    return index;
}

static uint32_t child_for_row(struct growth *growth, uint32_t parent, uint32_t row,
                              const struct profile_node *at)
{
    bool has_line = at && at->file && growth->options.by_line;
    return child_of(growth, parent,
                    (struct shoot){growth->view->rows.items[row].function, row, has_line ? at->file : NULL,
                                   has_line ? at->line : 0});
}

// The child for the library function of the stacks' node `entry`, if there is one and it is to be named.
static uint32_t through_library(struct growth *growth, uint32_t parent, const struct stacks *stacks,
                                uint32_t entry)
{
    if (!entry || !growth->options.name_libraries)
        return parent;
    const struct profile_function *functions = growth->view->profile->functions.items;
    return child_of(growth, parent,
                    (struct shoot){&functions[stacks->nodes[entry].function], .row = PROFILE_NONE});
}

// Item i of `costs` becomes the own cost of the node leaves[i].
static void give_costs(struct growth *growth, const struct costs *costs, const uint32_t *leaves, size_t count)
{
    growth->own = costs_by_key(costs, leaves, count);
    growth->total = costs_of_subtrees(&growth->own, growth->parents.items, growth->parents.count);
}

static struct growth grow_top_down(const struct view *view, struct view_tree_options options)
{
    struct growth growth = growth_start(view, options);
    struct stacks stacks = stacks_create(view);
    AUTO_FREE uint32_t *place = xcalloc(stacks.count, sizeof *place); // Of each node that is not folded.
    AUTO_FREE uint32_t *leaves = absent_indexes(stacks.count);
    for (uint32_t i = 1; i < stacks.count; i++) {
        struct folded folded = stacks.folded[i];
        uint32_t row = view->row_of_function[folded.id], above = place[folded.caller];
        if (row == PROFILE_NONE || !costs_any(&stacks.subtrees, i))
            continue;
        if (folded.owner == i) {
            uint32_t entry = stacks.folded[stacks.parents[i]].entry;
            above = folded.is_own_body ? growth.parents.items[above]
                                       : through_library(&growth, above, &stacks, entry);
            place[i] = child_for_row(&growth, above, row, &stacks.nodes[i]);
        }
        if (!costs_any(&stacks.self, i))
            continue;
        leaves[i] = folded.owner ? place[folded.owner] : child_for_row(&growth, 0, row, NULL);
        leaves[i] = through_library(&growth, leaves[i], &stacks, folded.entry);
    }
    give_costs(&growth, &stacks.self, leaves, stacks.count);
    stacks_free(&stacks);
    return growth;
}

static bool is_too_small(const struct growth *growth, double amount)
{
    return view_percent(growth->view, amount) < growth->options.min_percent;
}

// All stacks advance a frame at a time, so those under a node that is too small are dropped at once. Frees
// `top_down`.
static struct growth invert(struct growth top_down)
{
    struct climber {
        uint32_t leaf, at; // In the top-down tree.
    };
    struct growth growth = growth_start(top_down.view, top_down.options);
    uint32_t metric = growth.view->metric->index;
    AUTO_FREE uint32_t *reached = xcalloc(top_down.shoots.count, sizeof *reached); // From each leaf.
    ARRAY(struct climber) climbers = {0};
    for (uint32_t i = 1; i < top_down.shoots.count; i++)
        if (costs_any(&top_down.own, i))
            ARRAY_PUSH(climbers, (struct climber){i, i});

    while (climbers.count) {
        size_t first_new = growth.shoots.count, left = 0;
        AUTO_FREE double *amounts = xcalloc(climbers.count, sizeof *amounts); // Of this level's nodes.
        ARRAY_EACH (climber, climbers) {
            uint32_t *node = &reached[climber->leaf];
            *node = child_of(&growth, *node, top_down.shoots.items[climber->at]);
            amounts[*node - first_new] += costs_amount(&top_down.own, metric, climber->leaf);
            climber->at = top_down.parents.items[climber->at];
        }
        ARRAY_EACH (climber, climbers)
            if (climber->at && !is_too_small(&growth, amounts[reached[climber->leaf] - first_new]))
                climbers.items[left++] = *climber;
        climbers.count = left;
    }
    give_costs(&growth, &top_down.own, reached, top_down.shoots.count);
    free(climbers.items);
    costs_free(&top_down.own);
    costs_free(&top_down.total);
    growth_free(&top_down);
    return growth;
}

static double total_of(const struct growth *growth, uint32_t shoot)
{
    return costs_amount(&growth->total, growth->view->metric->index, shoot);
}

static int by_rising_total(const void *left, const void *right, void *context)
{
    const struct growth *growth = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = COMPARE(total_of(growth, a), total_of(growth, b));
    order = order ?: strcmp(growth->shoots.items[b].function->name, growth->shoots.items[a].function->name);
    return order ?: COMPARE(b, a);
}

static void add_node(const struct growth *growth, uint32_t id, uint32_t parent, struct view_tree *tree)
{
    struct shoot shoot = growth->shoots.items[id];
    uint32_t metric = growth->view->metric->index, depth = id ? tree->nodes.items[parent].depth + 1 : 0;
    tree->depth = MAX(tree->depth, depth);
    ARRAY_PUSH(tree->nodes, (struct view_node){.id = id,
                                               .function = shoot.function,
                                               .row = shoot.row,
                                               .parent = parent,
                                               .depth = depth,
                                               .end = tree->nodes.count + 1,
                                               .file = shoot.file,
                                               .line = shoot.line,
                                               .own = costs_at(&growth->own, metric, id),
                                               .total = costs_at(&growth->total, metric, id)});
}

static struct view_tree put_in_order(struct growth *growth)
{
    ARRAY(struct edge) edges = {0};
    for (uint32_t i = 1; i < growth->shoots.count; i++)
        if (!is_too_small(growth, total_of(growth, i)))
            ARRAY_PUSH(edges, (struct edge){growth->parents.items[i], i});
    struct adjacency children = adjacency_of(edges.items, edges.count, growth->shoots.count);
    free(edges.items);

    struct view_tree tree = {.own = growth->own, .total = growth->total};
    AUTO_FREE uint32_t *place = xcalloc(growth->shoots.count, sizeof *place);
    ARRAY(uint32_t) pending = {0};
    ARRAY_PUSH(pending, 0);
    while (pending.count) {
        uint32_t id = pending.items[--pending.count];
        size_t waiting = pending.count;
        place[id] = tree.nodes.count;
        add_node(growth, id, place[growth->parents.items[id]], &tree);
        for (uint32_t i = children.first[id]; i < children.first[id + 1]; i++)
            ARRAY_PUSH(pending, children.targets[i]);
        qsort_r(pending.items + waiting, pending.count - waiting, sizeof *pending.items, by_rising_total,
                growth);
    }
    for (size_t i = tree.nodes.count - 1; i > 0; i--) {
        struct view_node *parent = &tree.nodes.items[tree.nodes.items[i].parent];
        parent->end = MAX(parent->end, tree.nodes.items[i].end);
    }
    free(pending.items);
    adjacency_free(&children);
    return tree;
}

// The index of the nearest node above that is a row's, or of the root.
static uint32_t row_above(const struct view_tree *tree, const struct view_node *node)
{
    const struct view_node *parent = &tree->nodes.items[node->parent];
    return parent->row == PROFILE_NONE ? parent->parent : node->parent;
}

static void find_arcs(const struct view *view, struct view_tree *tree, bool inverted)
{
    struct pair_map arc_by_ends = {0};
    for (uint32_t i = 0; i < view->arcs.count; i++)
        pair_map_intern(&arc_by_ends, view->arcs.items[i].caller, view->arcs.items[i].callee, i);
    ARRAY_EACH (node, tree->nodes) {
        uint32_t above = tree->nodes.items[row_above(tree, node)].row;
        node->arc = inverted ? pair_map_find(&arc_by_ends, node->row, above)
                             : pair_map_find(&arc_by_ends, above, node->row);
    }
    pair_map_free(&arc_by_ends);
}

// Calls that come by way of several library functions have one arc, whose count is none of those nodes'.
static void drop_shared_arcs(struct view_tree *tree)
{
    struct pair_map firsts = {0};
    for (uint32_t i = 1; i < tree->nodes.count; i++) {
        struct view_node *node = &tree->nodes.items[i];
        uint32_t first = pair_map_intern(&firsts, row_above(tree, node), node->row, i);
        if (first != i)
            node->arc = tree->nodes.items[first].arc = PROFILE_NONE;
    }
    pair_map_free(&firsts);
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
        } else if (arc && arc->counted && is_exact && is_alone[row_above(tree, node)]) {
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
        const struct view_node *callee = &tree->nodes.items[row_above(tree, node)];
        const struct view_arc *arc = node->arc == PROFILE_NONE ? NULL : &view->arcs.items[node->arc];
        if (node->depth == 1 && has_exact_calls(node->function)) {
            node->calls_known = true;
            node->calls = node->function->calls;
        } else if (arc && arc->counted && callee->calls_known &&
                   (callee->depth == 1 || is_only_way_in(view, arc))) {
            node->calls_known = true;
            node->calls = callee->depth == 1 ? arc->calls : callee->calls;
        }
    }
}

struct view_tree view_tree_create(const struct view *view, struct view_tree_options options)
{
    options.by_line &= !options.inverted;
    struct growth growth = grow_top_down(view, options);
    if (options.inverted)
        growth = invert(growth);
    struct view_tree tree = put_in_order(&growth);
    growth_free(&growth);

    find_arcs(view, &tree, options.inverted);
    if (options.name_libraries)
        drop_shared_arcs(&tree);
    if (options.inverted)
        count_inverted(view, &tree);
    else if (!options.by_line)
        count_top_down(view, &tree);
    return tree;
}

void view_tree_free(struct view_tree *tree)
{
    free(tree->nodes.items);
    costs_free(&tree->own);
    costs_free(&tree->total);
    *tree = (struct view_tree){0};
}
