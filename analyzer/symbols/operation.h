// operation.h: what one machine instruction does, in the detail that instrumenting and judging loops need.
// Only x86-64 has a decoder. cpu.h has the lighter ones that follow calls on every CPU.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum operation_flow {
    FLOW_NEXT,
    FLOW_CALL,
    FLOW_JUMP,
    FLOW_BRANCH, // A conditional jump.
    FLOW_STOP,   // A return or a trap.
};

enum operation_kind {
    OPERATION_OTHER,
    OPERATION_NOP,
    OPERATION_LANDING_PAD,    // Must stay the first instruction at the target of an indirect jump.
    OPERATION_REPEATED,       // Moves or stores as many items as the count register says.
    OPERATION_FLOAT,          // Floating-point arithmetic, scalar or not.
    OPERATION_VECTOR_INTEGER, // Integer arithmetic on the lanes of a vector.
    OPERATION_VECTOR_MOVE,    // A load or store of a whole vector.
    OPERATION_SCALAR_MOVE,    // Any other explicit use of memory.
    OPERATION_COUNTER,        // An increment that `hprof instrument` inserted.
};

// Instructions that take many times as long as an addition.
enum operation_cost { COST_DIVISION = 1, COST_SQUARE_ROOT = 2, COST_GATHER = 4, COST_ATOMIC = 8 };

struct operation {
    unsigned size;
    enum operation_flow flow;
    bool is_indirect;
    int64_t distance; // From the end of a direct call or jump to its target.

    enum operation_kind kind;
    unsigned vector_bits; // 0 if it works on one value.
    unsigned flops;       // A fused multiply-add has two for each lane.
    unsigned costs;       // Of enum operation_cost.

    uint32_t flags_read, flags_killed; // Status flags. A killed one is overwritten, whatever the operands.
    uint32_t registers;                // A bit for each general register that it reads or writes.
    bool uses_spare_segment;           // x86's GS.
};

extern const char *const operation_obstacle; // NULL, or why nothing can be decoded, and the remedy.

// False if the bytes do not start with a whole instruction.
bool operation_decode_x86_64(const uint8_t *bytes, size_t size, struct operation *out);
