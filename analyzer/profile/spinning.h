// spinning.h: CPU time that a thread spends waiting gets a frame of its own at the end of its stack, such as
// "[spinning in libgomp]". So no report charges it to the function that waited.
#pragma once
#include "analyzer/profile/builder.h"

// What the frames so far say of a stack. Zeroed at the root.
struct spinning {
    const char *name; // Of the frame that a sample gets if the stack ends here, or NULL.
    uint32_t module;
};

// For a stack that goes on with `node`, whose machine code is at `address`.
struct spinning spinning_step(struct builder *builder, struct spinning outer, uint32_t node,
                              struct place place, uint64_t address, bool is_innermost);
// The node that has the CPU time of a stack that ends at `node`.
uint32_t spinning_leaf(struct builder *builder, struct spinning spinning, uint32_t node);
