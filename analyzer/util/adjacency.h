// adjacency.h: the edges of a directed graph, grouped by where they start and otherwise in their given order.
#pragma once
#include <stddef.h>
#include <stdint.h>

struct edge {
    uint32_t from, to;
};

// Node n leads to targets[first[n]] up to, but not including, targets[first[n + 1]].
struct adjacency {
    uint32_t *first, *targets;
    uint32_t *edge; // Beside each target, its edge's position in the given list.
};

struct adjacency adjacency_of(const struct edge *edges, size_t edge_count, size_t node_count);
void adjacency_free(struct adjacency *adjacency);
