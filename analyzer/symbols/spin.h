// spin.h: finds the loops in which machine code waits without sleeping. Only x86 marks them reliably.
#pragma once
#include "analyzer/symbols/code.h"

// Both are about the function around the address, which needs no symbol. They read all of its code.

// Whether it has the instruction that tells the CPU of a wait.
enum code_answer spin_function_pauses(struct module *module, uint64_t address);
// Whether the address is in a short loop that calls nothing, and either pauses or retries an atomic exchange.
enum code_answer spin_loop_holds(struct module *module, uint64_t address);
