// unwind.h: gives the runtime's walker the stacks that the kernel copied from another process.
#pragma once
#include "analyzer/attach/space.h"

// Takes the registers in the order that the kernel writes them, and returns how many there were.
size_t unwind_take_registers(struct stack_copy *copy, const uint64_t *words);
// Pushes the frames, innermost first, and a gap if the outermost was not reached. Returns whether the walk
// ran off the end of the copy.
bool unwind_stack(struct images *images, const struct space *space, const struct stack_copy *copy,
                  struct fold *stack);
