// stubs.h: generated code that counts one hook's calls, and the memory near the program that holds it.
// Signal-safe. Stubs are never changed or freed.
#pragma once
#include "compiler_rt/layout.h"
#include "compiler_rt/slots.h"
#include "runtime/sources/rewrite/code.h"

#include <ucontext.h>

struct hook_call {
    uintptr_t hook; // The next instruction.
    uint8_t length, first_bytes[CODE_LONGEST_EDIT];
    uint8_t kind; // Which hook it calls, in the CPU's terms.
};

// A stub leaves the stack pointer alone, so a thread in one stands as it will at the hook.
struct stub {
    uint8_t code[STUB_HOOK - 1];
    uint8_t count_end; // The offset after the instruction that counts.
    struct hook_call call;
    struct slot_group group;
    const void *general; // The hook that counts what the slots do not.
};

// One caller at a time. Sets *out if the result is CODE_WRITTEN.
enum code_result stubs_add(const struct hook_call *call, struct slot_group group, uintptr_t function,
                           const struct stub **out);
const struct stub *stubs_find(uintptr_t address); // The one that holds it, or NULL.
uintptr_t stubs_exit(uintptr_t address);          // That stub's hook, or 0.
void stubs_visit(void (*visit)(const struct stub *stub));

// Each CPU defines the rest. One whose calls are never rewritten finds no call and no jump.

// False unless the instruction before `hook` is certainly a call of one of our hooks.
bool cpu_read_hook_call(uintptr_t hook, struct hook_call *call);
// The stub that the instruction before `hook` jumps to, or NULL.
const struct stub *cpu_stub_before(uintptr_t hook);
// Fills in the rest of `draft`, which has its call and group and will lie at `address`. It counts
// calls of `function` alone, if the hook is told of one, and reads `key` to make a site's tag.
void cpu_write_stub(struct stub *draft, uintptr_t address, uintptr_t function, const _Atomic uintptr_t *key);
// Moves a thread that was interrupted in `stub` on to the hook, or back to the call if it has yet to count.
void cpu_leave_stub(const struct stub *stub, ucontext_t *context);
// With a jump to `stub`, or with an instruction that does nothing if that is NULL.
struct code_edit cpu_replace_hook_call(const struct hook_call *call, const struct stub *stub);
