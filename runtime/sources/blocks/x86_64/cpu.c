// A thread's counters lie at the base of the segment GS, which Linux programs do not use.
#include "runtime/sources/blocks/cpu.h"
#include "base/sys.h"
#include "compiler_rt/arcs.h"
#include "gmon/format.h"

#include <asm/prctl.h>
#include <string.h>

enum { PREFIX_CS = 0x2e, PREFIX_GS = 0x65, PREFIX_LOCK = 0xf0 };

// An increment as compiled: two prefixes without effect, and an operand relative to the instruction pointer.
struct __attribute__((packed)) relative_increment {
    uint8_t prefixes[2], rex, opcode, modrm;
    int32_t distance;
};

// The same in as many bytes, with an absolute address in a segment.
struct __attribute__((packed)) segment_increment {
    uint8_t prefix, rex, opcode, modrm, sib;
    uint32_t offset;
};

enum { MODRM_OPERAND = 0xc7, MODRM_HAS_SIB = 0x04, SIB_ABSOLUTE = 0x25 };

// compiler_rt/x86_64/hooks.S defines the first two, which call the others for an arc that is new to them.
void block_indirect_hook(void);
void block_outside_hook(void);
void blocks_miss_at_site(uintptr_t site, uintptr_t hook);
void blocks_miss_from_outside(uintptr_t site, uintptr_t hook);

void blocks_miss_at_site(uintptr_t site, uintptr_t hook)
{
    arcs_miss(site, hook, GMON_ARC_AT_SITE);
}

void blocks_miss_from_outside(uintptr_t site, uintptr_t hook)
{
    arcs_miss(site, hook, GMON_ARC_FROM_OUTSIDE);
}

bool cpu_can_select_counters(void)
{
    uintptr_t base = 1;
    return SYS(arch_prctl, ARCH_GET_GS, &base) == 0 && !base;
}

bool cpu_select_counters(uint64_t *counts)
{
    return SYS(arch_prctl, ARCH_SET_GS, counts) == 0;
}

void cpu_set_block_hooks(struct block_hooks *hooks)
{
    hooks->indirect_call = block_indirect_hook;
    hooks->outside_call = block_outside_hook;
}

// A debugger may have put a breakpoint there, and will put the old byte back.
static bool is_as_compiled(const uint8_t *increment)
{
    return increment[0] == PREFIX_CS && increment[1] == PREFIX_CS;
}

void cpu_count_in_selected(uint8_t *increment, uint32_t index)
{
    struct relative_increment old;
    memcpy(&old, increment, sizeof old);
    struct segment_increment new = {PREFIX_GS,    old.rex,
                                    old.opcode,   (old.modrm & ~MODRM_OPERAND) | MODRM_HAS_SIB,
                                    SIB_ABSOLUTE, index * sizeof(uint64_t)};
    if (is_as_compiled(increment))
        memcpy(increment, &new, sizeof new);
    else
        cpu_count_atomically(increment);
}

void cpu_count_atomically(uint8_t *increment)
{
    if (increment[1] == PREFIX_CS)
        increment[1] = PREFIX_LOCK;
}
