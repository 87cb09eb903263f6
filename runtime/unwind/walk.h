// walk.h: takes the stacks of this process's threads, with the walker. Signal-safe, unless marked.
//
// Each walk replaces what `stack` held, leaves out the runtime's frames, and ends in a gap if the outermost
// frame was not reached. It needs under 3 KB of stack, and of a thread only what is passed in.
#pragma once
#include "runtime/unwind/walker.h"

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

// For a caller that keeps its own record of the stack: one step as walker_step takes it, and the rule at a
// return address or at an address from cpu_here.
enum walker_step walk_step(struct walk_point *point, bool *is_interrupted, struct stack_reader *stack);
struct rule walk_rule(uintptr_t address);

// A copy of a thread's stack from a moment ago, and the thread as it is now.
struct walk_moments {
    const struct stack_copy *copy;
    bool libraries_may_have_gone; // Then only those that were loaded at the start are read.
    const struct registers *now;  // Or NULL.
};

// Where the copy ends before the stack does, and the frame at which it ends is still on the thread's stack,
// the callers of that frame are taken from there. Returns false if the result lacks frames that a live walk
// would have found. Sets *warmed_cache as walker.h does.
bool walk_copy(struct walk_moments moments, struct stack_bounds *bounds, struct fold *stack,
               bool *warmed_cache);
