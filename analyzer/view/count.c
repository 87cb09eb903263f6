// The counts of arcs. A call from folded code, such as qsort's of a comparison function, is given to the
// user's function that called the library, if there is just one that it can be.
#include "analyzer/view/draft.h"

#define SEVERAL (PROFILE_NONE - 1)

// Returns whether that changed anything. A slot changes at most twice.
static bool nominate(uint32_t *slot, uint32_t candidate)
{
    if (*slot == candidate || *slot == SEVERAL)
        return false;
    *slot = *slot == PROFILE_NONE ? candidate : SEVERAL;
    return true;
}

static struct adjacency calls_into_libraries(const struct draft *draft)
{
    const struct profile *profile = draft->profile;
    ARRAY(struct edge) edges = {0};
    ARRAY_EACH (arc, profile->arcs)
        if (arc->caller != PROFILE_NONE && !view_keeps(draft->view, arc->callee))
            ARRAY_PUSH(edges, (struct edge){arc->caller, arc->callee});
    ARRAY_EACH (node, profile->nodes)
        if (node->parent && !view_keeps(draft->view, node->function))
            ARRAY_PUSH(edges, (struct edge){profile->nodes.items[node->parent].function, node->function});
    struct adjacency adjacency = adjacency_of(edges.items, edges.count, profile->functions.count);
    free(edges.items);
    return adjacency;
}

// For each function, the kept one on whose behalf it runs.
static uint32_t *find_clients(const struct draft *draft)
{
    size_t count = draft->profile->functions.count;
    struct adjacency calls = calls_into_libraries(draft);
    uint32_t *client = absent_indexes(count);
    ARRAY(uint32_t) pending = {0};
    for (uint32_t function = 0; function < count; function++)
        if (view_keeps(draft->view, function) &&
            draft->profile->functions.items[function].kind != PROFILE_REGION) {
            client[function] = function;
            ARRAY_PUSH(pending, function);
        }
    while (pending.count) {
        uint32_t function = pending.items[--pending.count];
        for (uint32_t i = calls.first[function]; i < calls.first[function + 1]; i++)
            if (nominate(&client[calls.targets[i]], client[function]))
                ARRAY_PUSH(pending, calls.targets[i]);
    }
    free(pending.items);
    adjacency_free(&calls);
    return client;
}

void draft_count(struct draft *draft)
{
    struct view *view = draft->view;
    AUTO_FREE uint32_t *client = find_clients(draft);
    AUTO_FREE uint32_t *sampled_caller = absent_indexes(draft->id_count);
    ARRAY_EACH (arc, view->arcs)
        if (arc->through_library)
            nominate(&sampled_caller[arc->callee], arc->caller);

    ARRAY_EACH (counted, draft->profile->arcs) {
        if (counted->caller == PROFILE_NONE || !view_keeps(draft->view, counted->callee))
            continue;
        uint32_t caller = client[counted->caller];
        if (caller == SEVERAL)
            caller = sampled_caller[counted->callee];
        if (caller == SEVERAL || caller == PROFILE_NONE)
            continue;
        uint32_t index = draft_arc(draft, caller, counted->callee);
        struct view_arc *arc = &view->arcs.items[index];
        arc->calls = profile_count_sum(arc->calls, counted->calls);
        arc->counted = true;
        arc->through_library |= caller != counted->caller;
    }
}
