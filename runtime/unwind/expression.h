// expression.h: evaluates the DWARF expressions of unwind tables. Signal-safe.
//
// They describe PLT entries, signal frames, realigned stacks and hand-written assembly.
#pragma once
#include "runtime/unwind/cursor.h"
#include "runtime/unwind/stack.h"

// `code` starts at the expression's length. `first` is pushed before it runs, unless NULL. False if it is
// damaged, runs too long, or needs a register or memory that cannot be had.
bool expression_evaluate(struct cursor code, const struct registers *registers, struct stack_reader *memory,
                         const uintptr_t *first, uintptr_t *result);
