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

// x86 opcodes for bytes. The lowest bit selects the form for larger operands.
enum {
    OPCODE_TEST_REGISTER = 0x84,
    OPCODE_EXCHANGE = 0x86,
    OPCODE_STORE = 0x88,
    OPCODE_TEST_ACCUMULATOR = 0xa8,
    OPCODE_GROUP_3 = 0xf6, // A test with a constant, if the ModRM byte's middle field is 0.
};
enum { REX_PREFIX = 0x40, MODRM_IS_REGISTER = 0xc0, MODRM_MIDDLE = 0x38 };

// The steps of a test-and-set lock. Unoptimised code stores the old value before it tests it.
enum lock_step { STEP_OTHER, STEP_EXCHANGE, STEP_STORE, STEP_TEST };

static enum lock_step lock_step_of(const struct walk *walk)
{
    const uint8_t *bytes = current_bytes(walk);
    size_t prefixes = (bytes[0] & 0xf0) == REX_PREFIX;
    if (walk->next - walk->address < prefixes + 2)
        return STEP_OTHER;
    uint8_t modrm = bytes[prefixes + 1];
    switch (bytes[prefixes] & ~1) {
    case OPCODE_EXCHANGE:
        return (modrm & MODRM_IS_REGISTER) == MODRM_IS_REGISTER ? STEP_OTHER : STEP_EXCHANGE;
    case OPCODE_STORE:
        return STEP_STORE;
    case OPCODE_TEST_REGISTER:
    case OPCODE_TEST_ACCUMULATOR:
        return STEP_TEST;
    case OPCODE_GROUP_3:
        return modrm & MODRM_MIDDLE ? STEP_OTHER : STEP_TEST;
    default:
        return STEP_OTHER;
    }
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
        enum lock_step step = lock_step_of(&walk);
        bool waits = is_pause(&walk) || (follows_exchange && step == STEP_TEST);
        if (waits && is_in_loop_around(walk, last_call, address))
            return CODE_YES;
        follows_exchange = step == STEP_EXCHANGE || (follows_exchange && step == STEP_STORE);
        if (walk.instruction.kind == INSTRUCTION_CALL)
            last_call = walk.address;
    }
    return CODE_NO;
}
