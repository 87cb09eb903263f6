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

// Of the calling thread's pointer to the group's block, from the thread pointer. It is the same for all.
static uintptr_t offset_of_block(struct slot_group group)
{
    uintptr_t thread_pointer;
    __asm__("mov %%fs:0, %0" : "=r"(thread_pointer));
    return (uintptr_t)&slots_in_use[group.first / SLOTS_IN_BLOCK] - thread_pointer;
}

// Leaves the site in r10, and in r11 the address of its slot less the group's offset in the block.
static void put_search(struct writer *writer, int kind, struct slot_group group)
{
    if (kind == CALLS_MCOUNT)
        PUT(writer, "\x4c\x8b\x55\x08"); // mov 8(%rbp), %r10
    else if (kind == CALLS_FENTRY)
        PUT(writer, "\x4c\x8b\x14\x24"); // mov (%rsp), %r10
    else if (kind == CALLS_NESTED_FENTRY)
        PUT(writer, "\x4c\x8b\x54\x24\x08"); // mov 8(%rsp), %r10
    else
        PUT(writer, "\x49\x89\xf2"); // mov %rsi, %r10
    if (group.count == 1) {
        PUT_WITH(writer, "\x64\x4c\x8b\x1c\x25", offset_of_block(group)); // mov %fs:block, %r11
        return;
    }
    PUT_WITH(writer, "\x45\x69\xda", group.multiplier);               // imul $multiplier, %r10d, %r11d
    PUT_WITH(writer, "\x41\x81\xe3", slots_mask(group));              // and $mask, %r11d
    PUT_WITH(writer, "\x64\x4c\x03\x1c\x25", offset_of_block(group)); // add %fs:block, %r11
}

// The red zone is free here, since the hook would have written to it.
#define SAVE "\x4c\x89\x54\x24\xf8\x4c\x89\x5c\x24\xf0"    // mov %r10, -8(%rsp); mov %r11, -16(%rsp)
#define RESTORE "\x4c\x8b\x54\x24\xf8\x4c\x8b\x5c\x24\xf0" // mov -8(%rsp), %r10; mov -16(%rsp), %r11

// The compiler does not treat the hooks of -pg as calls, so any register may be live. That of
// -finstrument-functions is an ordinary call, which the ABI lets change r10 and r11.
static size_t saving_size(int kind)
{
    return kind == CALLS_ENTER ? 0 : sizeof SAVE - 1;
}

// Short branches to one place that is yet to be written.
struct branches {
    uint8_t *ends[2];
    size_t count;
};

static void put_branch_if_unequal(struct writer *writer, struct branches *branches)
{
    PUT(writer, "\x75\x00");
    branches->ends[branches->count++] = writer->next;
}

static void land(const struct writer *writer, const struct branches *branches)
{
    for (size_t i = 0; i < branches->count; i++)
        branches->ends[i][-1] = (uint8_t)(writer->next - branches->ends[i]);
}

// Counts the call in its slot, or takes one of `misses`. One branch decides: a large program has no room to
// spare in the CPU's predictor.
static void put_count(struct writer *writer, const struct stub *draft, uintptr_t function,
                      const _Atomic uintptr_t *key, struct branches *misses)
{
    size_t slot = draft->group.first % SLOTS_IN_BLOCK * sizeof(struct slot);
    // Compilers merge the hook calls of inlined functions whose code is alike.
    if (draft->call.kind == CALLS_ENTER) {
        PUT(writer, "\x49\xba"); // movabs $function, %r10
        put(writer, &function, sizeof function);
        PUT(writer, "\x49\x31\xfa"); // xor %rdi, %r10
        put_branch_if_unequal(writer, misses);
    }
    put_search(writer, draft->call.kind, draft->group);
    PUT_AIMED(writer, "\x4c\x33\x15", (uintptr_t)key);                   // xor key(%rip), %r10
    PUT_WITH(writer, "\x4d\x33\x93", slot + offsetof(struct slot, tag)); // xor tag(%r11), %r10
    put_branch_if_unequal(writer, misses);
    PUT_WITH(writer, "\x49\xff\x83", slot + offsetof(struct slot, count)); // incq count(%r11)
}

// The longest form takes 94 of the 95 bytes that there are:
//
//           save; search; jne miss; count; restore
//     done: jmp hook
//     miss: restore; call general; jmp done
void cpu_write_stub(struct stub *draft, uintptr_t address, uintptr_t function, const _Atomic uintptr_t *key)
{
    struct writer *writer = &(struct writer){draft->code, address - (uintptr_t)draft->code};
    int kind = draft->call.kind;
    struct branches misses = {0};
    draft->general = kind == CALLS_MCOUNT  ? mcount_for_stub
                     : kind == CALLS_ENTER ? enter_for_stub
                                           : fentry_for_stub;
    memset(draft->code, 0xcc, sizeof draft->code);

    put(writer, SAVE, saving_size(kind));
    put_count(writer, draft, function, key, &misses);
    draft->count_end = (uint8_t)(writer->next - draft->code);
    put(writer, RESTORE, saving_size(kind));
    uint8_t *done = writer->next;
    PUT_AIMED(writer, "\xe9", draft->call.hook);

    land(writer, &misses);
    put(writer, RESTORE, saving_size(kind));
    PUT_AIMED(writer, "\xff\x15", address + offsetof(struct stub, general));
    put(writer, (uint8_t[]){0xeb, (uint8_t)(done - (writer->next + 2))}, 2);
}

void cpu_leave_stub(const struct stub *stub, ucontext_t *context)
{
    enum { JUMP_SIZE = 5 };
    greg_t *registers = context->uc_mcontext.gregs;
    size_t at = (uintptr_t)registers[REG_RIP] - (uintptr_t)stub, saving = saving_size(stub->call.kind);
    size_t done = stub->count_end + saving, miss = done + JUMP_SIZE, call = miss + saving;
    if (saving && at >= saving && at < call && at != done) {
        registers[REG_R10] = ((const greg_t *)registers[REG_RSP])[-1];
        registers[REG_R11] = ((const greg_t *)registers[REG_RSP])[-2];
    }
    bool has_counted = (at >= stub->count_end && at < miss) || at > call;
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
