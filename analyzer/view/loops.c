#include "analyzer/view/loops.h"
#include "analyzer/profile/tree.h"
#include "analyzer/view/stacks.h"

#include <math.h>

// The tree of stacks, reduced to loops: each frame stands for the nest of loops that holds its address.
struct loop_tree {
    ARRAY(uint32_t) parents, loops;
    uint32_t *node_of_frame;
};

static uint32_t push_nest(struct loop_tree *tree, const struct profile *profile, uint32_t parent,
                          uint32_t loop)
{
    size_t first = tree->loops.count;
    for (uint32_t outer = loop; outer != PROFILE_NONE; outer = profile->loops.items[outer].parent) {
        ARRAY_PUSH(tree->parents, parent);
        ARRAY_PUSH(tree->loops, PROFILE_NONE);
        parent = tree->loops.count - 1;
    }
    for (size_t i = tree->loops.count; i-- > first; loop = profile->loops.items[loop].parent)
        tree->loops.items[i] = loop;
    return parent;
}

static struct loop_tree loop_tree_create(const struct profile *profile, const struct stacks *stacks)
{
    struct loop_tree tree = {.node_of_frame = xcalloc(stacks->count, sizeof(uint32_t))};
    ARRAY_PUSH(tree.parents, 0);
    ARRAY_PUSH(tree.loops, PROFILE_NONE);
    for (size_t i = 1; i < stacks->count; i++) {
        const struct profile_node *frame = &stacks->nodes[i];
        uint32_t loop =
            profile_loop_at(profile, profile->functions.items[frame->function].module, frame->address);
        uint32_t parent = tree.node_of_frame[frame->parent];
        tree.node_of_frame[i] =
            loop == tree.loops.items[parent] ? parent : push_nest(&tree, profile, parent, loop);
    }
    return tree;
}

// A rate from a handful of samples would be noise.
static void add_rates(const struct view *view, struct cost own_time, struct cost total_time,
                      struct view_loop *loop)
{
    enum { ENOUGH_SAMPLES = 5 };
    loop->own_ns = own_time.amount;
    loop->total_ns = total_time.amount;
    loop->is_counted = loop->loop->is_counted && !view->derived;
    bool has_trips = loop->is_counted && loop->loop->trips;
    loop->trip_ns = has_trips && total_time.samples >= ENOUGH_SAMPLES
                        ? total_time.amount / (double)loop->loop->trips
                        : NAN;
    loop->flops_per_ns =
        has_trips && own_time.samples >= ENOUGH_SAMPLES ? loop->loop->flops / own_time.amount : NAN;
}

static int by_falling_cost(const void *left, const void *right)
{
    const struct view_loop *a = left, *b = right;
    return COMPARE(b->own.amount, a->own.amount) ?: COMPARE(b->total.amount, a->total.amount)
           ?: COMPARE(b->loop->trips, a->loop->trips) ?: COMPARE(a->loop, b->loop);
}

view_loop_list view_loops(const struct view *view)
{
    const struct profile *profile = view->profile;
    view_loop_list list = {0};
    if (!profile->loops.count)
        return list;
    struct stacks stacks = stacks_create(view);
    struct loop_tree tree = loop_tree_create(profile, &stacks);
    size_t count = tree.loops.count;
    struct costs self = costs_by_key(&stacks.self, tree.node_of_frame, stacks.count);
    struct costs subtrees = costs_of_subtrees(&self, tree.parents.items, count);
    struct costs own = costs_by_key(&self, tree.loops.items, count);
    struct costs total =
        tree_totals(&subtrees, tree.parents.items, tree.loops.items, count, profile->loops.count);

    uint32_t metric = view->metric->index, time = view_time(view)->index;
    for (uint32_t i = 0; i < profile->loops.count; i++) {
        struct view_loop loop = {&profile->loops.items[i], .own = costs_at(&own, metric, i),
                                 .total = costs_at(&total, metric, i)};
        add_rates(view, costs_at(&own, time, i), costs_at(&total, time, i), &loop);
        if (loop.is_counted ? loop.loop->entries > 0 : loop.total.amount > 0)
            ARRAY_PUSH(list, loop);
    }
    ARRAY_SORT(list, by_falling_cost);
    costs_free(&self);
    costs_free(&subtrees);
    costs_free(&own);
    costs_free(&total);
    free(tree.parents.items);
    free(tree.loops.items);
    free(tree.node_of_frame);
    stacks_free(&stacks);
    return list;
}
