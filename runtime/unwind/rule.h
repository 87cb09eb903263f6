// rule.h: how to get from a frame's registers to its caller's, at one address. Signal-safe.
//
// A rule is one row of DWARF's call frame table. It starts from the canonical frame address (CFA), which is
// the stack pointer as it was before the call.
#pragma once
#include "runtime/core/cpu.h"
#include "runtime/unwind/eh_frame.h"

enum location_kind {
    LOCATION_UNDEFINED,
    LOCATION_REGISTER,      // The value is that of register `number`, plus `offset`.
    LOCATION_CFA,           // It is the CFA plus `offset`,
    LOCATION_AT_CFA,        // or is stored there.
    LOCATION_EXPRESSION,    // It is the result of the DWARF expression at the link-time address `offset`,
    LOCATION_AT_EXPRESSION, // or is stored there.
};

struct location {
    int32_t offset;
    uint8_t kind, number;
};

// The registers that a rule recovers. Tables seldom depend on any other, and never on one that a callee
// changed without saying so.
enum { COLUMN_PC, COLUMN_SP, COLUMN_FP, COLUMN_KEPT, COLUMN_COUNT };
static const int column_registers[COLUMN_COUNT] = {CPU_PC, CPU_SP, CPU_FP, CPU_KEPT};

enum rule_kind {
    RULE_MISSING,    // No unwind table covers the address.
    RULE_UNREADABLE, // One does, but it is damaged or uses something unknown.
    RULE_OUTERMOST,  // There is no caller.
    RULE_CALL,
    RULE_SIGNAL_FRAME, // As RULE_CALL, but the "caller" was interrupted.
    RULE_SIGRETURN,    // The code that a handler returns to: the kernel's saved context is on the stack.
};

struct rule {
    enum rule_kind kind;
    uint32_t changed; // A bit for each register that no longer holds the caller's value.
    struct location cfa, columns[COLUMN_COUNT];
};

bool rule_is_sigreturn(const struct elf_image *image, uintptr_t address);
// `address` lies in `image`. A return address has the rule of its call, which may be the end of a function.
struct rule rule_read(const struct elf_image *image, const struct eh_index *own_index, uintptr_t address,
                      bool is_return_address);
