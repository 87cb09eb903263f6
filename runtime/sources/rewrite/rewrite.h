// rewrite.h: makes hot hooks cheap. A call of a hook that has run a few thousand times is rewritten into a
// jump to a stub that counts in place, or into nothing if counts are not wanted. Wherever that cannot be done
// safely the call stays, and counts as before. Signal-safe, and runs in hooks.
// man/hprof.7 has the rules.
#pragma once
#include <stdbool.h>
#include <ucontext.h>

void rewrite_start(void);
// Whether the CPU and the settings let there be stubs.
bool rewrite_makes_stubs(void);
// Moves an interrupted thread out of any stub, since no unwinder but ours could pass one. It loses nothing.
void rewrite_leave_stub(ucontext_t *context);
// Puts every call back, and rewrites none from now on.
void rewrite_undo(void);
void rewrite_after_fork(void);
