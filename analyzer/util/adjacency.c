#include "analyzer/util/adjacency.h"
#include "analyzer/util/memory.h"

struct adjacency adjacency_of(const struct edge *edges, size_t edge_count, size_t node_count)
{
    struct adjacency result = {xcalloc(node_count + 2, sizeof(uint32_t)),
                               xcalloc(edge_count, sizeof(uint32_t)), xcalloc(edge_count, sizeof(uint32_t))};
    for (size_t i = 0; i < edge_count; i++)
        result.first[edges[i].from + 2]++;
    for (size_t node = 0; node < node_count; node++)
        result.first[node + 2] += result.first[node + 1];
    for (size_t i = 0; i < edge_count; i++) {
        uint32_t slot = result.first[edges[i].from + 1]++;
        result.targets[slot] = edges[i].to;
        result.edge[slot] = i;
    }
    return result;
}

void adjacency_free(struct adjacency *adjacency)
{
    free(adjacency->first);
    free(adjacency->targets);
    free(adjacency->edge);
}
