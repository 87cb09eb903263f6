// block_table.h: what `hprof instrument` puts into a module, and the runtime reads.
//
// Each counter is 64 bits in the section hprof_counters. The section hprof_records says what they count.
// The code needs nothing else, so it also runs where there is no runtime.
#pragma once
#include <stddef.h>
#include <stdint.h>

// Changes with anything in this file. It is part of the compiler's command, so that ccache notices.
#define BLOCK_TABLE_VERSION 1

#define BLOCK_RECORDS_SECTION "hprof_records"
#define BLOCK_COUNTERS_SECTION "hprof_counters"

// A function's records follow its BLOCK_ENTRY, in the order of its code.
enum block_record_kind {
    BLOCK_ENTRY,       // A function starts here. It has no counter if only BLOCK_LOCAL_CALL can reach it.
    BLOCK_RUN,         // Consecutive instructions of one source line and one basic block.
    BLOCK_REPEATS,     // The counter sums the repetitions of the string instruction here.
    BLOCK_UNCOUNTED,   // Inline assembly with branches of its own. The counter says how often it began.
    BLOCK_CALL,        // A direct call or tail call ends here, with its target in the last four bytes.
    BLOCK_LOCAL_CALL,  // The same, to a function of the same source, which may have no counter.
    BLOCK_INCREMENT,   // The instruction here adds to the counter.
    BLOCK_USES_SEGMENT // The program itself uses the register that would select a thread's counters.
};

struct block_record {
    int32_t code, counter; // Each is relative to its own address. The counter is 0 if there is none.
    uint16_t kind;
    uint16_t instructions; // Both for each unit of the counter.
    uint32_t flops;
};

static inline uint8_t *block_code(const struct block_record *record)
{
    return (uint8_t *)((intptr_t)&record->code + record->code);
}

static inline uint64_t *block_counter(const struct block_record *record)
{
    return (uint64_t *)((intptr_t)&record->counter + record->counter);
}

enum { BLOCK_STUB_SIZE = 17 };

// Given the first bytes of a callee: if it is a linker's stub, the address of the slot that it jumps through;
// or else 0. Only x86-64 code is instrumented.
static inline uintptr_t block_stub_slot(const uint8_t code[BLOCK_STUB_SIZE], uintptr_t address)
{
    size_t at = __builtin_memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0; // endbr64
    at += code[at] == 0x41 && code[at + 1] == 0xbb ? 6 : 0;                 // mov $INDEX, %r11d, from mold
    at += code[at] == 0xf2;                                                 // bnd
    int32_t distance;
    __builtin_memcpy(&distance, code + at + 2, sizeof distance);
    return code[at] == 0xff && code[at + 1] == 0x25 ? address + at + 6 + (uintptr_t)distance : 0; // jmp *SLOT
}

// One for each module, zero until the runtime fills it in.
struct block_hooks {
    // A return address lies in another module if (address - code_end) < outside_size.
    uintptr_t code_end, outside_size;
    void (*indirect_call)(void); // Called with the target on the stack, above the return address.
    void (*outside_call)(void);  // Called at the entry of a function that another module has called.
};

// The module's first constructor and last destructor pass this to the runtime, if there is one.
struct block_module {
    uint64_t version;
    const struct block_record *records, *records_end;
    uint64_t *counters, *counters_end;
    struct block_hooks *hooks;
};

#define BLOCK_EACH_RECORD(record, module) \
    for (const struct block_record *record = (module)->records; record < (module)->records_end; record++)

void __hprof_add_blocks(const struct block_module *module);
void __hprof_remove_blocks(const struct block_module *module);
