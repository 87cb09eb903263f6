// No call is rewritten on AArch64, so the last three are never reached.
#include "runtime/sources/rewrite/stubs.h"

bool cpu_read_hook_call(uintptr_t hook, struct hook_call *call)
{
    (void)hook;
    (void)call;
    return false;
}

const struct stub *cpu_stub_before(uintptr_t hook)
{
    (void)hook;
    return NULL;
}

void cpu_write_stub(struct stub *draft, uintptr_t address, uintptr_t function, const _Atomic uintptr_t *key)
{
    (void)draft;
    (void)function;
    (void)address;
    (void)key;
}

void cpu_leave_stub(const struct stub *stub, ucontext_t *context)
{
    (void)stub;
    (void)context;
}

struct code_edit cpu_replace_hook_call(const struct hook_call *call, const struct stub *stub)
{
    (void)call;
    (void)stub;
    return (struct code_edit){0};
}
