// stacks.h: turns Callgrind's call graph into a tree of stacks, which is what a profile holds.
//
// Callgrind knows what each call site cost with all that it called. That cost flows from the callers, through
// the callee, into its own instructions and its own calls. The stacks are a division of that flow into paths,
// so every own cost, every arc and every total is the measured one. Only where several paths reach one
// context is it a guess which of them goes on where; they then share in proportion.
#pragma once
#include "analyzer/grind/file.h"

// A frame: the place of one entry, under the call in its parent. Number 0 is the root, and has no entry.
struct grind_node {
    uint32_t parent, entry; // A parent precedes its children.
};

// A node may have several in one column.
struct grind_charge {
    uint32_t node, column;
    uint64_t amount;
};

struct grind_stacks {
    ARRAY(struct grind_node) nodes;
    ARRAY(struct grind_charge) charges;
    // Tangled recursion can leave costs for which no true path is found. They stay with their functions,
    // under a likely stack. This is the greatest error in a function's total, as a share of its column.
    double doubtful_share;
};

struct grind_stacks grind_stacks_of(const struct grind_file *file);
void grind_stacks_free(struct grind_stacks *stacks);
// NULL, or a warning for a doubtful share that a reader could notice. The caller frees it.
char *grind_doubt_text(double doubtful_share);
