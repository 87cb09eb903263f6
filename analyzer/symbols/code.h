// code.h: what a module's machine code says about calls, on x86-64, i386, AArch64 and ARM.
// On other CPUs, and in modules made from a recording, every answer is "unknown" or empty.
#pragma once
#include "analyzer/symbols/module.h"

enum code_target_kind {
    CODE_TARGET_UNKNOWN,  // Through a pointer, or not a call at all.
    CODE_TARGET_LOCAL,    // To `address` in this module. A PLT stub for one of its own functions is followed.
    CODE_TARGET_IMPORTED, // To `name` in another module, through the PLT or the GOT.
};

struct code_target {
    enum code_target_kind kind;
    uint64_t address; // For an imported function, its PLT stub, or 0.
    const char *name; // The symbol, without "@plt"; NULL if a local address has none.
};

// Where the call that returns to this address went.
struct code_target code_call_before(struct module *module, uint64_t return_address);

struct code_branch {
    uint64_t address, next; // Of the instruction, and of the one after it.
    bool is_call;           // Otherwise a jump out of the symbol: a tail call, or a jump to a cold part.
    struct code_target target;
};

// A symbol's direct calls and jumps to the start of a symbol, by address. The caller frees the result.
struct code_branch *code_branches(struct module *module, const struct symbol *symbol, size_t *count);

// The first tail call in the symbol that goes through a pointer, or 0. A switch in a function without a stack
// frame looks the same.
uint64_t code_pointer_tail_call(struct module *module, const struct symbol *symbol);

enum code_answer { CODE_NO, CODE_YES, CODE_CANNOT_TELL };
// Whether a call of mcount, __fentry__ or a relative returns to this address.
enum code_answer code_follows_hook(struct module *module, uint64_t address);
// Whether the symbol calls such a hook or __cyg_profile_func_enter, or was compiled by `hprof instrument`,
// so that calls to it are counted.
enum code_answer code_is_instrumented(struct module *module, const struct symbol *symbol);
