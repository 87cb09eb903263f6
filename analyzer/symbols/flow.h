// flow.h: the basic blocks of one symbol's machine code, and its loops. Only for x86-64.
// A loop is a natural one: its header is the only way in. Cold parts under other symbols are left out.
#pragma once
#include "analyzer/symbols/module.h"
#include "analyzer/symbols/operation.h"
#include "analyzer/util/adjacency.h"
#include "analyzer/util/memory.h"

#define FLOW_NONE UINT32_MAX

struct flow_instruction {
    uint64_t address;
    struct operation operation;
};

struct flow_block {
    uint32_t first, last; // Its instructions.
    uint32_t loop;        // The innermost that holds it, or FLOW_NONE.
};

struct flow_loop {
    uint32_t header; // A block.
    uint32_t parent; // A later loop, or FLOW_NONE.
};

struct flow {
    ARRAY(struct flow_instruction) instructions; // By address, as the blocks are.
    ARRAY(struct flow_block) blocks;
    struct adjacency successors, predecessors;
    ARRAY(struct flow_loop) loops;
};

// Empty if the code is missing or for another CPU.
struct flow flow_create(struct module *module, const struct symbol *symbol);
void flow_free(struct flow *flow);
// Whether the block is in the loop, or in one within it.
bool flow_loop_holds(const struct flow *flow, uint32_t loop, uint32_t block);
