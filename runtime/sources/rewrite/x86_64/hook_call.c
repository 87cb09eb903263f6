// Recognises the instruction that calls a hook.
#include "runtime/sources/rewrite/x86_64/hook_call.h"
#include "runtime/sources/rewrite/stubs.h"

#include <string.h>

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define POP_R10 "\x41\x5a"
#define STARTS_WITH(code, bytes) (memcmp(code, bytes, sizeof(bytes) - 1) == 0)

enum { PAGE = 4096, LONGEST_PLT_ENTRY = 16, MOST_PLT_ENTRIES = 3 };

// The hooks themselves, whatever their public names have been bound to.
__attribute__((visibility("hidden"))) extern const char own_mcount[], own_fentry[];

// The address given by the last four bytes of the instruction that ends at `end`.
static uintptr_t relative_to(const uint8_t *end)
{
    int32_t distance;
    memcpy(&distance, end - sizeof distance, sizeof distance);
    return (uintptr_t)end + (uintptr_t)distance;
}

static uintptr_t load(uintptr_t address)
{
    bool is_valid = address % sizeof address == 0 && code_can_read(address, sizeof address);
    return is_valid ? *(const uintptr_t *)address : 0;
}

static uintptr_t through_plt_entry(uintptr_t address)
{
    const uint8_t *code = (const uint8_t *)address;
    if (!code_can_read(address, LONGEST_PLT_ENTRY))
        return 0;
    code += STARTS_WITH(code, ENDBR64) ? 4 : 0;
    code += *code == 0xf2; // bnd
    return STARTS_WITH(code, "\xff\x25") ? load(relative_to(code + 6)) : 0;
}

static int kind_of(uintptr_t target, const uint8_t *hook)
{
    for (int i = 0; target && i <= MOST_PLT_ENTRIES; i++, target = through_plt_entry(target)) {
        if (target == (uintptr_t)own_mcount)
            return CALLS_MCOUNT;
        if (target == (uintptr_t)own_fentry)
            return STARTS_WITH(hook, POP_R10) ? CALLS_NESTED_FENTRY : CALLS_FENTRY;
        if (target == (uintptr_t)arcs_own_enter)
            return CALLS_ENTER;
    }
    return -1;
}

// Reading the six bytes before such an address cannot fault.
static bool is_clear_of_page_start(uintptr_t hook)
{
    return (hook - 1) % PAGE >= 5;
}

bool cpu_read_hook_call(uintptr_t hook, struct hook_call *call)
{
    const uint8_t *end = (const uint8_t *)hook;
    if (!is_clear_of_page_start(hook))
        return false;
    bool is_direct = end[-5] == CALL_RELATIVE;
    if (!is_direct && !STARTS_WITH(end - 6, "\xff\x15"))
        return false;
    const uint8_t *start = end - (is_direct ? 5 : 6);
    uintptr_t target = is_direct ? relative_to(end) : load(relative_to(end));
    int kind = kind_of(target, end);
    *call = (struct hook_call){.hook = hook, .length = (uint8_t)(end - start), .kind = (uint8_t)kind};
    memcpy(call->first_bytes, start, sizeof call->first_bytes);
    return kind >= 0;
}

// The jump that replaces a call of six bytes is followed by that call's last byte.
const struct stub *cpu_stub_before(uintptr_t hook)
{
    const uint8_t *end = (const uint8_t *)hook;
    for (int spare = 0; spare <= 1 && is_clear_of_page_start(hook); spare++) {
        const struct stub *stub =
            end[-5 - spare] == JUMP_RELATIVE ? stubs_find(relative_to(end - spare)) : NULL;
        if (stub && stub->call.hook == hook)
            return stub;
    }
    return NULL;
}
