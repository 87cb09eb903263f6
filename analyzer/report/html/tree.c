// The stacks for a flame graph, in preorder.
#include "analyzer/view/tree.h"
#include "analyzer/report/html/parts.h"

#include <math.h>

enum { MOST_FRAMES = 50000 }; // About 1 MB.

// Its largest share, of the time or of any event. A frame's is never above its parent's.
static double importance(const struct profile_cost *part, const struct profile_cost *whole)
{
    double share = whole->ns > 0 ? part->ns / whole->ns : 0;
    for (int i = 0; i < PROFILE_EVENT_LIMIT; i++)
        if (whole->events[i] > 0)
            share = fmax(share, part->events[i] / whole->events[i]);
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
        shares[i] = importance(&tree->nodes.items[i].total, &tree->nodes.items[0].total);
    qsort(shares, tree->nodes.count, sizeof *shares, by_falling_value);
    return shares[MOST_FRAMES];
}

static void push_frame(const struct profile *profile, json *list, uint32_t depth, int64_t owner,
                       const struct profile_cost *self, uint64_t calls)
{
    page_push(list, "depth", json_object_new_int64(depth));
    page_push(list, "row", json_object_new_int64(owner));
    page_push(list, "self", page_whole(self->ns));
    page_push(list, "calls", json_object_new_uint64(calls));
    for (size_t i = 0; i < profile->event_count; i++)
        if (!profile->events[i].is_clock)
            page_push(list, part_event_field(i), page_whole(self->events[i]));
}

void part_tree(struct owners *owners, json *data)
{
    const struct profile *profile = owners->view->profile;
    struct view_tree tree =
        view_tree_create(owners->view, (struct view_tree_options){.name_libraries = true});
    const struct view_node *nodes = tree.nodes.items;
    double least = cut_off(&tree);
    json *list = page_list(data, "tree");
    for (uint32_t i = 0; i < tree.nodes.count;) {
        const struct view_node *node = &nodes[i];
        if (i && importance(&node->total, &nodes[0].total) <= least) {
            i = node->end;
            continue;
        }
        push_frame(profile, list, node->depth,
                   i ? (int64_t)owners_number(owners, node->function, node->row) : -1, &node->own,
                   node->calls_known ? node->calls : 0);
        // Its children without room become one frame, so that their time is not taken for its own.
        struct profile_cost rest = {0};
        for (uint32_t child = ++i; child < node->end; child = nodes[child].end)
            if (importance(&nodes[child].total, &nodes[0].total) <= least)
                profile_cost_add(&rest, &nodes[child].total);
        if (!profile_cost_is_empty(&rest))
            push_frame(profile, list, node->depth + 1, -1, &rest, 0);
    }
    view_tree_free(&tree);
}
