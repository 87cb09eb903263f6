#include "analyzer/profile/tree.h"
#include "analyzer/util/memory.h"

bool *tree_outermost(const uint32_t *parents, const uint32_t *keys, size_t count, size_t key_count)
{
    bool *outermost = xcalloc(count, sizeof *outermost);
    AUTO_FREE bool *open = xcalloc(key_count, sizeof *open);
    AUTO_FREE uint32_t *next_child = xcalloc(count, sizeof *next_child);
    AUTO_FREE uint32_t *sibling = xcalloc(count, sizeof *sibling);
    for (uint32_t node = 1; node < count; node++) {
        sibling[node] = next_child[parents[node]];
        next_child[parents[node]] = node;
    }

    for (uint32_t node = 0; node || next_child[0];) {
        uint32_t child = next_child[node];
        if (child) {
            next_child[node] = sibling[child];
            node = child;
            if (keys[node] != UINT32_MAX && !open[keys[node]])
                outermost[node] = open[keys[node]] = true;
        } else {
            if (outermost[node])
                open[keys[node]] = false;
            node = parents[node];
        }
    }
    return outermost;
}

struct costs tree_totals(const struct costs *subtrees, const uint32_t *parents, const uint32_t *keys,
                         size_t count, size_t key_count)
{
    AUTO_FREE bool *outermost = tree_outermost(parents, keys, count, key_count);
    AUTO_FREE uint32_t *outermost_keys = xcalloc(count, sizeof *outermost_keys);
    for (size_t node = 0; node < count; node++)
        outermost_keys[node] = outermost[node] ? keys[node] : UINT32_MAX;
    return costs_by_key(subtrees, outermost_keys, count);
}
