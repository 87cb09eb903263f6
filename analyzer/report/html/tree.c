// The stacks for a flame graph, in preorder.
#include "analyzer/report/html/parts.h"

struct view_tree part_stacks(const struct view *view)
{
    return view_tree_create(view, (struct view_tree_options){.name_libraries = true});
}

static int by_falling_value(const void *left, const void *right)
{
    return COMPARE(*(const double *)right, *(const double *)left);
}

// Only frames with a larger total than this have room.
static double cut_off(const struct view_tree *tree, size_t most_frames)
{
    if (tree->nodes.count <= most_frames)
        return 0;
    AUTO_FREE double *totals = xcalloc(tree->nodes.count, sizeof *totals);
    for (size_t i = 0; i < tree->nodes.count; i++)
        totals[i] = tree->nodes.items[i].total.amount;
    qsort(totals, tree->nodes.count, sizeof *totals, by_falling_value);
    return totals[most_frames];
}

static void push_frame(json *list, uint32_t depth, int64_t owner, double self, uint64_t calls)
{
    page_push(list, "depth", json_object_new_int64(depth));
    page_push(list, "row", json_object_new_int64(owner));
    page_push(list, "self", page_whole(self));
    page_push(list, "calls", json_object_new_uint64(calls));
}

void part_tree(struct owners *owners, const struct view_tree *tree, size_t most_frames, double runs,
               json *data)
{
    const struct view_node *nodes = tree->nodes.items;
    double least = cut_off(tree, most_frames);
    json *list = page_list(data, "tree");
    for (uint32_t i = 0; i < tree->nodes.count;) {
        const struct view_node *node = &nodes[i];
        if (i && node->total.amount <= least) {
            i = node->end;
            continue;
        }
        push_frame(list, node->depth, i ? (int64_t)owners_number(owners, node->function, node->row) : -1,
                   node->own.amount / runs, node->calls_known ? node->calls : 0);
        // Its children without room become one frame, so that their cost is not taken for its own.
        double rest = 0;
        for (uint32_t child = ++i; child < node->end; child = nodes[child].end)
            if (nodes[child].total.amount <= least)
                rest += nodes[child].total.amount;
        if (rest > 0)
            push_frame(list, node->depth + 1, -1, rest / runs, 0);
    }
}
