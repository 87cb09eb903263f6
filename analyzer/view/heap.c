#include "analyzer/view/heap.h"
#include "analyzer/util/pair_map.h"

// A folded library function has no row.
static uint32_t row_of_node(const struct view *view, uint32_t node)
{
    const struct profile_node *nodes = view->profile->nodes.items;
    while (node && view->row_of_function[nodes[node].function] == PROFILE_NONE)
        node = nodes[node].parent;
    return node ? view->row_of_function[nodes[node].function] : PROFILE_NONE;
}

static double most_of(const struct heap_owner *owner)
{
    double most = 0;
    for (size_t step = 0; step < GMON_HEAP_STEPS; step++)
        most = MAX(most, owner->bytes[step]);
    return most;
}

static int by_most_held(const void *left, const void *right)
{
    const struct heap_owner *a = left, *b = right;
    return COMPARE(most_of(b), most_of(a)) ?: COMPARE(a->row, b->row);
}

struct heap_history view_heap_history(const struct view *view)
{
    struct heap_history history = {.count = 0};
    if (view->derived)
        return history;
    ARRAY(struct heap_owner) owners = {0};
    struct pair_map indexes = {0};
    ARRAY_EACH (change, view->profile->heap.changes) {
        uint32_t row = row_of_node(view, change->node);
        uint32_t index = pair_map_intern(&indexes, row, 0, owners.count);
        if (index >= owners.count)
            ARRAY_PUSH(owners, (struct heap_owner){.row = row});
        for (size_t step = change->step; step < GMON_HEAP_STEPS; step++)
            owners.items[index].bytes[step] += change->bytes;
    }
    ARRAY_SORT(owners, by_most_held);
    struct heap_owner others = {.row = PROFILE_NONE};
    ARRAY_EACH (owner, owners) {
        if (owner->row != PROFILE_NONE && history.count < HEAP_OWNERS)
            history.owners[history.count++] = *owner;
        else
            for (size_t step = 0; step < GMON_HEAP_STEPS; step++)
                others.bytes[step] += owner->bytes[step];
    }
    if (most_of(&others) > 0)
        history.owners[history.count++] = others;
    pair_map_free(&indexes);
    free(owners.items);
    return history;
}
