// tree.h: the distinct stacks of a process, as a tree whose nodes are numbered from 1. Signal-safe.
#pragma once
#include "base/buffer.h"
#include "runtime/core/frame.h"

struct tree_node {
    frame_t frame;
    uint32_t parent;
} __attribute__((packed, aligned(4)));

struct tree {
    struct buffer nodes;
    uint32_t *index; // A hash table of node numbers.
    size_t index_capacity;
    bool shortened;
};

// Returns the node of a stack, given innermost frame first, or 0 if there is no memory. Near `limit_bytes`
// a new stack keeps only its known outer part and its innermost frame; past it, only that frame.
uint32_t tree_add(struct tree *tree, const frame_t *frames, size_t depth, size_t limit_bytes);
void tree_free(struct tree *tree);

static inline uint32_t tree_size(const struct tree *tree)
{
    return (uint32_t)(tree->nodes.size / sizeof(struct tree_node));
}

static inline const struct tree_node *tree_node(const struct tree *tree, uint32_t number)
{
    return (const struct tree_node *)tree->nodes.data + number - 1;
}
