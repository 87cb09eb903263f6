// rule.h: how to get from a frame's registers to its caller's, at one address. Signal-safe.
#pragma once
#include "runtime/cpu.h"
#include "runtime/modules.h"

// Start with a register plus the first offset; then for each load, read that address and add the next offset.
struct recipe {
    int16_t base; // Negative if the value cannot be had.
    uint16_t loads;
    int32_t offsets[3];
};

enum { RECIPE_PC, RECIPE_SP, RECIPE_FP, RECIPE_KEPT, RECIPE_COUNT };
static const int recipe_registers[RECIPE_COUNT] = {CPU_PC, CPU_SP, CPU_FP, CPU_KEPT};

enum rule_kind {
    RULE_MISSING,    // No unwind table covers the address.
    RULE_UNREADABLE, // One does, but it could not be read.
    RULE_RECIPES,
    RULE_OUTERMOST,
    RULE_SIGNAL, // The caller is a context that a signal interrupted.
};

struct rule {
    enum rule_kind kind;
    struct recipe recipes[RECIPE_COUNT];
};

bool rule_is_signal_return(const struct place *place, uintptr_t address);

// Not signal-safe. False if there is no libunwind, so that every rule will be missing.
bool rules_start(void);
// `frame` says whether `address` is a return address. Sets *learned if this took long. Never NULL.
const struct rule *rules_get(const struct place *place, uintptr_t address, frame_t frame, bool *learned);
// After a fault that may have struck while the caller was learning.
void rules_give_up(void);
// A child must not inherit libunwind's locks in use.
void rules_before_fork(void);
void rules_after_fork(bool in_child);
