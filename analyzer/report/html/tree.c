// The stacks for a flame graph, in preorder.
#include "analyzer/view/tree.h"
#include "analyzer/report/html/parts.h"

#include <math.h>

enum { MOST_FRAMES = 50000 }; // About 1 MB.

// Its largest share, of the time or of any event. A frame's is never above its parent's.
static double importance(const struct view_tree *tree, const struct view_node *node)
{
    double share = 0;
    for (uint32_t metric = 0; metric < tree->total.column_count; metric++)
        if (metric != METRIC_SYSTEM)
            share = fmax(share, costs_amount(&tree->total, metric, node->id) /
                                    costs_amount(&tree->total, metric, 0));
    return share;
}

static int by_falling_value(const void *left, const void *right)
{
    return COMPARE(*(const double *)right, *(const double *)left);
}

// Only frames that are more important than this have room.
static double cut_off(const struct view_tree *tree)
{
    if (tree->nodes.count <= MOST_FRAMES)
        return -1;
    AUTO_FREE double *shares = xcalloc(tree->nodes.count, sizeof *shares);
    for (size_t i = 0; i < tree->nodes.count; i++)
        shares[i] = importance(tree, &tree->nodes.items[i]);
    qsort(shares, tree->nodes.count, sizeof *shares, by_falling_value);
    return shares[MOST_FRAMES];
}

static void push_frame(const struct view *view, json *list, uint32_t depth, int64_t owner,
                       const struct costs *self, uint32_t id, uint64_t calls)
{
    page_push(list, "depth", json_object_new_int64(depth));
    page_push(list, "row", json_object_new_int64(owner));
    page_push(list, "self", page_whole(costs_amount(self, view->metric->index, id)));
    page_push(list, "calls", json_object_new_uint64(calls));
    PROFILE_EACH_EVENT (event, view->profile)
        if (part_event_field(event))
            page_push(list, part_event_field(event), page_whole(costs_amount(self, event->index, id)));
}

void part_tree(struct owners *owners, json *data)
{
    struct view_tree tree =
        view_tree_create(owners->view, (struct view_tree_options){.name_libraries = true});
    const struct view_node *nodes = tree.nodes.items;
    double least = cut_off(&tree);
    json *list = page_list(data, "tree");
    for (uint32_t i = 0; i < tree.nodes.count;) {
        const struct view_node *node = &nodes[i];
        if (i && importance(&tree, node) <= least) {
            i = node->end;
            continue;
        }
        push_frame(owners->view, list, node->depth,
                   i ? (int64_t)owners_number(owners, node->function, node->row) : -1, &tree.own, node->id,
                   node->calls_known ? node->calls : 0);
        // Its children without room become one frame, so that their time is not taken for its own.
        struct costs rest = {0};
        for (uint32_t child = ++i; child < node->end; child = nodes[child].end)
            if (importance(&tree, &nodes[child]) <= least)
                costs_add_share(&rest, 0, &tree.total, nodes[child].id, 1);
        if (costs_any(&rest, 0))
            push_frame(owners->view, list, node->depth + 1, -1, &rest, 0, 0);
        costs_free(&rest);
    }
    view_tree_free(&tree);
}
