#include "analyzer/symbols/spin.h"
#include "analyzer/symbols/disassembly.h"
#include "analyzer/symbols/walk.h"
#include "analyzer/util/memory.h"

// Room for a load, a test, a pause and a counter. A loop that also works is mostly longer.
enum { LONGEST_LOOP = 32 };

static struct walk walk_function(struct module *module, uint64_t address)
{
    enum module_cpu cpu = module_info(module)->cpu;
    if (cpu != MODULE_CPU_X86_64 && cpu != MODULE_CPU_I386)
        return (struct walk){0};
    struct code_stretch stretch = disassembly_stretch_at(module, address);
    return walk_start(module, stretch.start, stretch.end - stretch.start, false);
}

static const uint8_t *current_bytes(const struct walk *walk)
{
    return walk->bytes - (walk->next - walk->address);
}

static bool is_pause(const struct walk *walk)
{
    return walk->next - walk->address == 2 && memcmp(current_bytes(walk), "\xf3\x90", 2) == 0;
}

// xchg with memory: opcode 86 or 87, perhaps after a REX prefix, and a ModRM byte that names no register.
static bool is_exchange(const struct walk *walk)
{
    const uint8_t *bytes = current_bytes(walk);
    size_t opcode = (bytes[0] & 0xf0) == 0x40;
    return walk->next - walk->address >= opcode + 2 && (bytes[opcode] & 0xfe) == 0x86 &&
           bytes[opcode + 1] >> 6 != 3;
}

// What follows the exchange of a test-and-set lock: test, with the register that was exchanged.
static bool is_test(const struct walk *walk)
{
    const uint8_t *bytes = current_bytes(walk);
    size_t opcode = (bytes[0] & 0xf0) == 0x40;
    return walk->next - walk->address > opcode && (bytes[opcode] & 0xfe) == 0x84;
}

enum code_answer spin_function_pauses(struct module *module, uint64_t address)
{
    struct walk walk = walk_function(module, address);
    if (!walk.left)
        return CODE_CANNOT_TELL;
    while (walk_step(&walk))
        if (is_pause(&walk))
            return CODE_YES;
    return CODE_NO;
}

// `walk` stands at the instruction that waits. Only the innermost loop around it does: an outer one
// also has the attempt that takes a free lock.
static bool is_in_loop_around(struct walk walk, uint64_t last_call, uint64_t address)
{
    uint64_t wait = walk.address, start = 0, end = 0;
    while (walk_step(&walk) && walk.next - wait <= LONGEST_LOOP &&
           walk.instruction.kind != INSTRUCTION_CALL) {
        uint64_t target = walk.instruction.target;
        if (walk.instruction.kind == INSTRUCTION_JUMP && target <= wait && target > start) {
            start = target;
            end = walk.next;
        }
    }
    return end - start <= LONGEST_LOOP && last_call < start && address >= start && address < end;
}

enum code_answer spin_loop_holds(struct module *module, uint64_t address)
{
    struct walk walk = walk_function(module, address);
    if (!walk.left)
        return CODE_CANNOT_TELL;
    uint64_t last_call = 0;
    bool follows_exchange = false;
    while (walk_step(&walk) && walk.address < address + LONGEST_LOOP) {
        bool waits = is_pause(&walk) || (follows_exchange && is_test(&walk));
        if (waits && is_in_loop_around(walk, last_call, address))
            return CODE_YES;
        follows_exchange = is_exchange(&walk);
        if (walk.instruction.kind == INSTRUCTION_CALL)
            last_call = walk.address;
    }
    return CODE_NO;
}
