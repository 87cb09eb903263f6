// callers.h: finds the node of the stack that a thread is allocating from. Signal-safe, but a thread must not
// enter it twice at once.
//
// Most of a stack is as it was at the previous allocation. So the walk goes only as far as a frame that the
// previous stack had, and from there merely compares the return addresses with those that it remembers.
#pragma once
#include "runtime/sources/heap/memo.h"
#include "runtime/store/thread.h"
#include "runtime/unwind/walk.h"

// A zeroed one is ready.
struct callers {
    struct caller *known; // The previous stack, outermost first.
    struct caller *fresh; // What the walk has found, innermost first.
    size_t depth, capacity;
    bool is_whole;        // The previous stack reached its outermost frame.
    uint64_t regions;     // A hash of those that were open.
    uint64_t code_epoch;  // That of the memos, or 0.
    size_t check_credit;  // How many frames of a very deep stack may be compared.
    struct memo steps;    // From a return address to the way to its caller.
    struct memo children; // From a return address and its caller's node, to its own node.
    size_t named;         // How many of the known frames have their node.
    struct recent_stack
        *recent; // A cache of nodes, by the hash of the whole stack. NULL while calls are few.
    uint64_t calls;
    struct stack_bounds bounds;
};

// `here` is in a function that has not returned. 0 if there is no memory.
uint32_t callers_node(struct callers *callers, const struct thread *thread, const struct walk_point *here);
// For a new thread, or after a call that did not return.
void callers_restart(struct callers *callers, const struct thread *thread);
// Any thread's remembered addresses may now lie in other code.
void callers_forget_code(void);
