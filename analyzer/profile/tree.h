// tree.h: the rule that a sample counts once, however often something recurs in its stack.
#pragma once
#include "analyzer/profile/cost.h"

// Node 0 is the root and `parents[i] < i` for the others. Each node has a key below `key_count`, such as its
// function, or UINT32_MAX for none. Returns, for the caller to free, whether each node has a key that none of
// its ancestors has. The total of a key is the sum of the subtrees of just those nodes. Takes linear time.
bool *tree_outermost(const uint32_t *parents, const uint32_t *keys, size_t count, size_t key_count);
// That total, for each key. The caller frees it.
struct costs tree_totals(const struct costs *subtrees, const uint32_t *parents, const uint32_t *keys,
                         size_t count, size_t key_count);
