// sleeper.h: the stack of another thread, which sleeps in the kernel. Only for the watcher.
#pragma once
#include "runtime/unwind/walk.h"

// Readies the watcher for unwinding, and for memory that vanishes while it is read.
void sleeper_begin(void);
// As walk_stack. The result is nonsense, but harmless, if the thread wakes meanwhile.
void sleeper_walk(uintptr_t pc, uintptr_t sp, struct stack_bounds *bounds, struct fold *stack);
