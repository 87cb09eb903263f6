// Tarjan's algorithm, with the call stack kept in an array.
#include "analyzer/util/components.h"

#include "analyzer/util/memory.h"

#define UNASSIGNED UINT32_MAX

struct search {
    struct digraph graph;
    struct components found;
    uint32_t *reached_at; // From 1; 0 for a node not reached yet.
    uint32_t *lowest;     // The earliest reached_at that the node leads back to.
    uint32_t *next_edge;
    uint32_t *path, *pending; // The nodes being explored, and those that await a component.
    uint32_t clock, path_size, pending_size;
};

static void enter(struct search *search, uint32_t node)
{
    search->reached_at[node] = search->lowest[node] = ++search->clock;
    search->next_edge[node] = search->graph.first_edge[node];
    search->path[search->path_size++] = node;
    search->pending[search->pending_size++] = node;
}

static void complete(struct search *search, uint32_t head)
{
    struct components *found = &search->found;
    uint32_t start = search->pending_size - 1;
    while (search->pending[start] != head)
        start--;

    uint32_t end = found->first_member[found->count];
    for (uint32_t i = start; i < search->pending_size; i++) {
        found->of_node[search->pending[i]] = found->count;
        found->members[end++] = search->pending[i];
    }
    found->first_member[++found->count] = end;
    search->pending_size = start;
}

static void explore(struct search *search, uint32_t root)
{
    enter(search, root);
    while (search->path_size > 0) {
        uint32_t node = search->path[search->path_size - 1];
        if (search->next_edge[node] < search->graph.first_edge[node + 1]) {
            uint32_t target = search->graph.targets[search->next_edge[node]++];
            if (!search->reached_at[target])
                enter(search, target);
            else if (search->found.of_node[target] == UNASSIGNED)
                search->lowest[node] = MIN(search->lowest[node], search->reached_at[target]);
            continue;
        }
        if (search->lowest[node] == search->reached_at[node])
            complete(search, node);
        if (--search->path_size > 0) {
            uint32_t parent = search->path[search->path_size - 1];
            search->lowest[parent] = MIN(search->lowest[parent], search->lowest[node]);
        }
    }
}

static uint32_t *new_numbers(size_t count)
{
    return xcalloc(count + 1, sizeof(uint32_t));
}

struct components components_find(struct digraph graph)
{
    size_t count = graph.node_count;
    AUTO_FREE uint32_t *scratch = new_numbers(5 * count);
    struct search search = {
        .graph = graph,
        .found = {0, new_numbers(count), new_numbers(count), new_numbers(count)},
        .reached_at = scratch,
        .lowest = scratch + count,
        .next_edge = scratch + 2 * count,
        .path = scratch + 3 * count,
        .pending = scratch + 4 * count,
    };
    for (size_t node = 0; node < count; node++)
        search.found.of_node[node] = UNASSIGNED;
    for (size_t node = 0; node < count; node++)
        if (!search.reached_at[node])
            explore(&search, node);
    return search.found;
}

void components_free(struct components *components)
{
    free(components->of_node);
    free(components->first_member);
    free(components->members);
    *components = (struct components){0};
}
