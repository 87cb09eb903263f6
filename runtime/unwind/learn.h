// learn.h: has libunwind read the unwind tables for one address. It never sees a real stack: its local
// interface takes the loader's lock and writes to descriptors that may have become the program's.
#pragma once
#include "runtime/unwind/rule.h"

// Not signal-safe. False if libunwind is not available.
bool learn_start(void);
// For a reader of several programs: the index for an executable that has none of its own, from now on.
struct unwind_index;
void learn_use_index(const struct unwind_index *index);
// Signal-safe, for one thread at a time. `rule` starts zeroed.
void learn_rule(const struct place *place, uintptr_t address, struct rule *rule);
// The start of the last function with an unwind table at or before the address, or 0. Needs no lock.
uintptr_t learn_function_start(const struct place *place, uintptr_t address);
