// Writes a stub's machine code.
#include "runtime/sources/rewrite/stubs.h"
#include "runtime/sources/rewrite/x86_64/hook_call.h"

#include <string.h>

// In hooks.S. Each counts a call as its hook would, for the stub that it returns to.
__attribute__((visibility("hidden"))) extern const char mcount_for_stub[], fentry_for_stub[],
    enter_for_stub[];

struct writer {
    uint8_t *next;
    uintptr_t shift; // From where a byte is written to where it will run.
};

static void put(struct writer *writer, const void *bytes, size_t size)
{
    memcpy(writer->next, bytes, size);
    writer->next += size;
}

#define PUT(writer, bytes) put(writer, bytes, sizeof(bytes) - 1)
#define PUT_WITH(writer, bytes, number) (PUT(writer, bytes), put(writer, &(uint32_t){(uint32_t)(number)}, 4))
// For an instruction that ends with a distance from its own end.
#define PUT_AIMED(writer, bytes, target) \
    (PUT(writer, bytes), PUT_WITH(writer, "", (target) - ((uintptr_t)(writer)->next + (writer)->shift + 4)))

static uintptr_t offset_of_slots(void)
{
    uintptr_t thread_pointer;
    __asm__("mov %%fs:0, %0" : "=r"(thread_pointer));
    return (uintptr_t)&slots_in_use - thread_pointer;
}

// Leaves the site in r10, and in r11 the address of its slot less the group's offset.
static void put_search(struct writer *writer, int kind, const struct slot_group *group)
{
    if (kind == CALLS_MCOUNT)
        PUT(writer, "\x4c\x8b\x55\x08"); // mov 8(%rbp), %r10
    else if (kind == CALLS_FENTRY)
        PUT(writer, "\x4c\x8b\x14\x24"); // mov (%rsp), %r10
    else if (kind == CALLS_NESTED_FENTRY)
        PUT(writer, "\x4c\x8b\x54\x24\x08"); // mov 8(%rsp), %r10
    else
        PUT(writer, "\x49\x89\xf2"); // mov %rsi, %r10
    if (group->count == 1) {
        PUT_WITH(writer, "\x64\x4c\x8b\x1c\x25", offset_of_slots()); // mov %fs:slots_in_use, %r11
        return;
    }
    PUT_WITH(writer, "\x45\x69\xda", group->multiplier);         // imul $multiplier, %r10d, %r11d
    PUT_WITH(writer, "\x41\x81\xe3", slots_mask(group));         // and $mask, %r11d
    PUT_WITH(writer, "\x64\x4c\x03\x1c\x25", offset_of_slots()); // add %fs:slots_in_use, %r11
}

// The red zone is free here, since the call would have written to it.
#define SAVE "\x4c\x89\x54\x24\xf8\x4c\x89\x5c\x24\xf0"    // mov %r10, -8(%rsp); mov %r11, -16(%rsp)
#define RESTORE "\x4c\x8b\x54\x24\xf8\x4c\x8b\x5c\x24\xf0" // mov -8(%rsp), %r10; mov -16(%rsp), %r11

// Short branches to one place that is yet to be written.
struct branches {
    uint8_t *ends[2];
    size_t count;
};

enum { IF_NO_CARRY = 0x73, IF_UNEQUAL = 0x75 };

static void put_branch(struct writer *writer, uint8_t condition, struct branches *branches)
{
    put(writer, (uint8_t[]){condition, 0}, 2);
    branches->ends[branches->count++] = writer->next;
}

static void land(const struct writer *writer, struct branches *branches)
{
    while (branches->count) {
        uint8_t *end = branches->ends[--branches->count];
        end[-1] = (uint8_t)(writer->next - end);
    }
}

// Counts the call in its slot, or takes one of `misses` with the carry flag clear. One branch decides: a
// large program has no room to spare in the CPU's predictor.
static void put_count(struct writer *writer, int kind, const struct slot_group *group,
                      const _Atomic uintptr_t *key, struct branches *misses)
{
    size_t slot = group->first * sizeof(struct slot);
    // Compilers merge the hook calls of inlined functions whose code is alike.
    if (kind == CALLS_ENTER) {
        PUT(writer, "\x49\xba"); // movabs $function, %r10
        put(writer, &group->function, sizeof group->function);
        PUT(writer, "\x49\x31\xfa"); // xor %rdi, %r10
        put_branch(writer, IF_UNEQUAL, misses);
    }
    put_search(writer, kind, group);
    PUT_AIMED(writer, "\x4c\x33\x15", (uintptr_t)key);                   // xor key(%rip), %r10
    PUT_WITH(writer, "\x4d\x33\x93", slot + offsetof(struct slot, tag)); // xor tag(%r11), %r10
    put_branch(writer, IF_UNEQUAL, misses);
    PUT_WITH(writer, "\x49\xff\x83", slot + offsetof(struct slot, count)); // incq count(%r11)
}

// The longest form takes 87 of the 95 bytes that there are.
void cpu_write_stub(struct stub *draft, uintptr_t address, const _Atomic uintptr_t *key)
{
    struct writer *writer = &(struct writer){draft->code, address - (uintptr_t)draft->code};
    int kind = draft->call.kind & ~CALLS_WITH_SCRATCH;
    bool saves = kind == draft->call.kind;
    struct branches misses = {0};
    draft->general = kind == CALLS_MCOUNT  ? mcount_for_stub
                     : kind == CALLS_ENTER ? enter_for_stub
                                           : fentry_for_stub;
    memset(draft->code, 0xcc, sizeof draft->code);

    if (saves)
        PUT(writer, SAVE);
    put_count(writer, kind, draft->group, key, &misses);
    draft->count_end = (uint8_t)(writer->next - draft->code);
    if (saves) {
        PUT(writer, "\xf9"); // stc
        land(writer, &misses);
        PUT(writer, RESTORE);
        put_branch(writer, IF_NO_CARRY, &misses);
    }
    uint8_t *done = writer->next;
    PUT_AIMED(writer, "\xe9", draft->call.hook); // done: jmp hook

    land(writer, &misses);
    PUT_AIMED(writer, "\xff\x15", address + offsetof(struct stub, general)); // call *general(%rip)
    put(writer, (uint8_t[]){0xeb, (uint8_t)(done - (writer->next + 2))}, 2); // jmp done
}

void cpu_leave_stub(const struct stub *stub, ucontext_t *context)
{
    // The lengths of the parts that cpu_write_stub puts around the count.
    enum { OPENING = sizeof SAVE - 1, CLOSING = 1 + sizeof RESTORE - 1 + 2, JUMP = 5, CARRY_FLAG = 1 };
    greg_t *registers = context->uc_mcontext.gregs;
    bool saves = !(stub->call.kind & CALLS_WITH_SCRATCH);
    size_t at = (uintptr_t)registers[REG_RIP] - (uintptr_t)stub,
           done = stub->count_end + (saves ? CLOSING : 0);
    if (saves && at >= OPENING && at < done) {
        registers[REG_R10] = ((const greg_t *)registers[REG_RSP])[-1];
        registers[REG_R11] = ((const greg_t *)registers[REG_RSP])[-2];
    }
    bool is_closing = at > stub->count_end && at < done;
    bool has_counted =
        is_closing ? registers[REG_EFL] & CARRY_FLAG : at >= stub->count_end && at != done + JUMP;
    registers[REG_RIP] = (greg_t)(stub->call.hook - (has_counted ? 0 : stub->call.length));
}

struct code_edit cpu_replace_hook_call(const struct hook_call *call, const struct stub *stub)
{
    // One byte turns either call into a test, which changes only the flags.
    struct code_edit edit = {call->hook - call->length, 1, {call->length == 5 ? 0xa9 : 0x85}};
    if (stub) {
        struct writer *writer = &(struct writer){edit.bytes, edit.address - (uintptr_t)edit.bytes};
        PUT_AIMED(writer, "\xe9", (uintptr_t)stub);
        edit.size = (uint8_t)(writer->next - edit.bytes);
    }
    return edit;
}
