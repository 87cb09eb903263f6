// walk.h: takes the stack of an interrupted context. Signal-safe, and safe on a stack full of nonsense.
#pragma once
#include "runtime/cpu.h"
#include "runtime/unwind/fold.h"

#include <stdbool.h>
#include <ucontext.h>

// What is known of a thread's own stack. It starts as the address of a local variable in `low` and `high`.
struct stack_bounds {
    uintptr_t low, high; // Between these it can be read without asking.
    uintptr_t floor;     // It does not reach down to here.
};

// Not signal-safe. False if stacks will come from frame pointers.
bool walk_start(void);
// Whether a return address was put there by the kernel or by makecontext, and not by a call.
bool walk_is_trampoline(uintptr_t address);
// Leaves out the runtime's frames, and ends in a gap if the outermost frame was not reached. Returns false if
// it had to learn rules, which says nothing about what the next walk will cost.
bool walk_stack(const ucontext_t *context, struct stack_bounds *bounds, struct fold *stack);

// What is known of a thread that sleeps in the kernel. `fp` is a guess, or 0.
struct walk_point {
    uintptr_t pc, sp, fp;
};

// As walk_stack, but returns whether the stack is whole. If not, *point is the frame where the walk stopped.
bool walk_from(struct walk_point *point, struct stack_bounds *bounds, struct fold *stack);

// Some registers, and the stack from sp upwards, as the kernel copied them into a circular buffer.
struct stack_copy {
    uintptr_t registers[CPU_REGISTERS];
    uint64_t known; // A bit for each register.
    const uint64_t *words;
    size_t first, mask; // In words.
    size_t size;        // In bytes.
};

// As walk_stack, but returns whether the stack is whole.
bool walk_copy(const struct stack_copy *copy, struct fold *stack);
