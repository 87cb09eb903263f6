// walk.h: takes the stacks of this process's threads, with the walker. Signal-safe, unless marked.
//
// Each walk replaces what `stack` held, leaves out the runtime's frames, and ends in a gap if the outermost
// frame was not reached. It needs under 3 KB of stack, and of a thread only what is passed in.
#pragma once
#include "runtime/unwind/fold.h"
#include "runtime/unwind/stack.h"

// Not signal-safe; call it once, after modules_start. `stub_exit` is as in walker.h. False if the
// executable's unwind tables cannot be found, so that its stacks will come from frame pointers.
bool walk_start(uintptr_t (*stub_exit)(uintptr_t address));
// Whether a return address was put there by the kernel or by makecontext, and not by a call.
bool walk_is_trampoline(uintptr_t address);
// The start of the function whose unwind table covers an address, or 0.
uintptr_t walk_function_start(uintptr_t address);

// Returns false if it met rules for the first time, so that its cost says nothing about the next walk's.
bool walk_stack(const ucontext_t *context, struct stack_bounds *bounds, struct fold *stack);

// The least that a walk can start from, and all that is known of a sleeping thread. `fp` is 0 if unknown.
struct walk_point {
    uintptr_t pc, sp, fp;
};

// Returns whether the stack is whole. If not, *point becomes the frame where the walk stopped.
bool walk_from(struct walk_point *point, struct stack_bounds *bounds, struct fold *stack);
// Returns whether the stack is whole.
bool walk_copy(const struct stack_copy *copy, struct fold *stack);
