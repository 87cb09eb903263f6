// Recognises the instruction that calls a hook, and what the code around it leaves in registers.
#include "runtime/sources/rewrite/x86_64/hook_call.h"
#include "runtime/sources/rewrite/stubs.h"

#include <string.h>

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define OPEN_FRAME "\x55\x48\x89\xe5" // push %rbp; mov %rsp, %rbp
#define STARTS_WITH(code, bytes) (memcmp(code, bytes, sizeof(bytes) - 1) == 0)

enum { PAGE = 4096, LONGEST_PROLOGUE = 128, LONGEST_PLT_ENTRY = 16, MOST_PLT_ENTRIES = 3 };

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

// The length of an instruction that prologues hold and that sets neither r10 nor r11; 0 for any other.
static size_t harmless_length(const uint8_t *start)
{
    const uint8_t *code = start + (*start == 0x66 || *start == 0xf2 || *start == 0xf3);
    unsigned rex = (*code & 0xf0) == 0x40 ? *code++ : 0, extended = (rex & 1) << 3;
    size_t prefixes = (size_t)(code - start);
    if ((*code & 0xf8) == 0x50) // A push; that of r10 says that it is in use.
        return (((*code & 7) | extended) & ~1U) == 10 ? 0 : prefixes + 1;
    if (rex == 0x48 && (*code == 0x83 || *code == 0x81) &&
        (code[1] == 0xec || code[1] == 0xc4 || code[1] == 0xe4))
        return prefixes + (*code == 0x83 ? 3 : 6); // sub, add or and of a number to rsp.
    size_t opcode = *code == 0x88 || *code == 0x89                          ? 1
                    : *code == 0x0f && (code[1] == 0x11 || code[1] == 0x29) ? 2
                                                                            : 0;
    unsigned mode = code[opcode] >> 6, target = (code[opcode] & 7) | extended;
    if (opcode && mode == 3) // A move between registers.
        return (target & ~1U) == 10 ? 0 : prefixes + opcode + 1;
    return opcode && mode && target == 5 ? prefixes + opcode + (mode == 1 ? 2 : 5) : 0; // One into the frame.
}

// The ABI lets any call change r10 and r11, but gcc keeps a pointer in r10 when it realigns the stack. So
// they are taken as free only after a prologue that is understood from end to end.
static bool follows_plain_prologue(const uint8_t *call)
{
    size_t room = (uintptr_t)call % PAGE;
    if (room >= LONGEST_PROLOGUE || code_can_read((uintptr_t)call - LONGEST_PROLOGUE, 1))
        room = LONGEST_PROLOGUE;
    for (const uint8_t *code = call - 4; code >= call - room; code--) {
        if (!STARTS_WITH(code, OPEN_FRAME))
            continue;
        size_t length = 4;
        while (length && (code += length) < call)
            length = harmless_length(code);
        return code == call;
    }
    return false;
}

static bool starts_function(const uint8_t *call, const uint8_t *hook)
{
    return (uintptr_t)call % 16 == 0 || ((uintptr_t)call % PAGE >= 4 && STARTS_WITH(call - 4, ENDBR64)) ||
           (code_can_read((uintptr_t)hook, 4) && STARTS_WITH(hook, OPEN_FRAME));
}

static int kind_of(uintptr_t target, const uint8_t *call, const uint8_t *hook)
{
    for (int i = 0; target && i <= MOST_PLT_ENTRIES; i++, target = through_plt_entry(target)) {
        if (target == (uintptr_t)own_mcount)
            return CALLS_MCOUNT | (follows_plain_prologue(call) ? CALLS_WITH_SCRATCH : 0);
        if (target == (uintptr_t)own_fentry && STARTS_WITH(hook, "\x41\x5a")) // pop %r10
            return CALLS_NESTED_FENTRY;
        if (target == (uintptr_t)own_fentry)
            return CALLS_FENTRY | (starts_function(call, hook) ? CALLS_WITH_SCRATCH : 0);
        if (target == (uintptr_t)arcs_own_enter)
            return CALLS_ENTER | CALLS_WITH_SCRATCH;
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
    // The linker pads with a prefix when it makes a call direct.
    int kind = kind_of(target, start - (is_direct && start[-1] == 0x67), end);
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
