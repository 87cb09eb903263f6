// components.h: the strongly connected components of a directed graph, in linear time and without recursion.
#pragma once
#include <stddef.h>
#include <stdint.h>

// Node n leads to targets[first_edge[n]] up to, but not including, targets[first_edge[n + 1]].
struct digraph {
    size_t node_count;
    const uint32_t *first_edge, *targets;
};

// The search starts from nodes in rising order and follows edges in the order given. Components are numbered
// as it completes them, so every edge leads to the same component or to a lower one. Component c holds
// members[first_member[c]] up to members[first_member[c + 1]], in the order in which they were reached.
struct components {
    size_t count;
    uint32_t *of_node, *first_member, *members;
};

struct components components_find(struct digraph graph);
void components_free(struct components *components);
