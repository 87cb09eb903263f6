// code.h: the functions of one source as a list of steps, with the flow of control between them and the
// status flags that are live at each. Text may be inserted between steps, and never within one.
#pragma once
#include "analyzer/instrument/layout.h"
#include "analyzer/symbols/operation.h"

enum step_kind {
    STEP_INSTRUCTION, // With its prefixes. A sequence that the linker rewrites as a whole is one step too.
    STEP_PADDING,     // No-ops that execution falls through.
    STEP_ASM,         // Inline assembly without branches.
    STEP_OPAQUE_ASM,  // Any other. What it executes is unknown.
    STEP_EDGE,        // No code: the way from a branch, or a function's entry, straight to a jump's target.
};

#define NO_STEP UINT32_MAX

struct step {
    enum step_kind kind;
    uint32_t line, end_line; // Its text; the end is past the last line.
    uint32_t function;       // A cold part belongs to the function that it came from.
    uint32_t section;
    bool is_entry;     // The first step of its function.
    bool starts_block; // Its count may differ from that of the step before.

    unsigned instructions;
    struct operation operation; // The sum of its instructions, with the flow of the last.
    uint32_t target;            // Where a direct jump within a function goes, or NO_STEP.
    bool leaves_function;       // A direct call, or a direct jump to another function.
    bool calls_local;           // That function is private to this source.
    bool may_head_loop;         // A depth-first search found a way back to it.
    uint32_t live_flags;        // Before it.
};

struct code_function {
    uint32_t name;
    bool is_naked;            // It is all inline assembly, with a convention of its own.
    bool has_computed_jumps;  // The address of one of its labels is taken.
    uint32_t flags_at_labels; // Live at any of those.
};

struct code {
    ARRAY(struct step) steps; // By section, and then by address.
    ARRAY(struct code_function) functions;
};

// Fails, with the reason, if the source has anything whose effect is in doubt. Call code_free in any case.
MUST_CHECK bool code_build(const struct source *source, const struct layout *layout, struct code *out,
                           struct error *err);
void code_free(struct code *code);
