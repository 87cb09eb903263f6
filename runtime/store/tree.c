#include "runtime/store/tree.h"
#include "base/pages.h"

// A node, its share of the index at the emptiest, and as much again for the samples that end at nodes.
enum { NODE_COST_BYTES = 2 * (sizeof(struct tree_node) + 4 * sizeof(uint32_t)), FIRST_CAPACITY = 1024 };

static uint32_t *search(const struct tree *tree, uint32_t parent, frame_t frame)
{
    for (uint64_t at = (frame + ((uint64_t)parent << 20)) * UINT64_C(0x9e3779b97f4a7c15) >> 32;; at++) {
        uint32_t *slot = &tree->index[at & (tree->index_capacity - 1)];
        if (!*slot || (tree_node(tree, *slot)->frame == frame && tree_node(tree, *slot)->parent == parent))
            return slot;
    }
}

static bool grow_index(struct tree *tree)
{
    size_t capacity = tree->index_capacity ? 2 * tree->index_capacity : FIRST_CAPACITY;
    uint32_t *index = pages_get(capacity * sizeof *index);
    if (!index)
        return false;
    struct tree old = *tree, larger = {.nodes = tree->nodes, .index = index, .index_capacity = capacity};
    for (uint32_t number = 1; number <= tree_size(tree); number++)
        *search(&larger, tree_node(tree, number)->parent, tree_node(tree, number)->frame) = number;
    // The old index goes last, so that a task that is killed at any point leaves no dangling pointer.
    __atomic_store_n(&tree->index, index, __ATOMIC_RELEASE);
    __atomic_store_n(&tree->index_capacity, capacity, __ATOMIC_RELEASE);
    pages_put(old.index, old.index_capacity * sizeof *index);
    return true;
}

static uint32_t child(struct tree *tree, uint32_t parent, frame_t frame, bool may_add)
{
    uint32_t number = tree->index ? *search(tree, parent, frame) : 0;
    if (number || !may_add || (tree_size(tree) >= tree->index_capacity / 2 && !grow_index(tree)))
        return number;
    struct tree_node *node = buffer_extend(&tree->nodes, sizeof *node);
    if (!node)
        return 0;
    *node = (struct tree_node){frame, parent};
    return *search(tree, parent, frame) = tree_size(tree);
}

static uint32_t add_shortened(struct tree *tree, uint32_t known, frame_t leaf, bool may_add)
{
    bool at_gap = known && tree_node(tree, known)->frame == FRAME_GAP;
    uint32_t gap = at_gap ? known : child(tree, known, FRAME_GAP, may_add);
    return gap ? child(tree, gap, leaf, may_add) : 0;
}

uint32_t tree_add(struct tree *tree, const frame_t *frames, size_t depth, size_t limit_bytes)
{
    size_t limit = limit_bytes / NODE_COST_BYTES;
    bool roomy = tree_size(tree) < limit - limit / 4, full = tree_size(tree) >= limit;
    uint32_t node = 0;
    for (uint32_t next; depth && (next = child(tree, node, frames[depth - 1], roomy)); depth--)
        node = next;
    if (!depth)
        return node;
    tree->shortened = true;
    // Once nothing may be added, an outer frame may still have a gap that leads to this leaf.
    for (; node; node = tree_node(tree, node)->parent) {
        uint32_t shortened = add_shortened(tree, node, frames[0], !full);
        if (shortened)
            return shortened;
    }
    return add_shortened(tree, 0, frames[0], true);
}

void tree_free(struct tree *tree)
{
    buffer_free(&tree->nodes);
    pages_put(tree->index, tree->index_capacity * sizeof *tree->index);
    *tree = (struct tree){0};
}
