// `hprof instrument` makes no AArch64 code, so no module is ever added.
#include "runtime/sources/blocks/cpu.h"

bool cpu_can_select_counters(void)
{
    return false;
}

bool cpu_select_counters(__attribute__((unused)) uint64_t *counts)
{
    return false;
}

void cpu_set_block_hooks(__attribute__((unused)) struct block_hooks *hooks)
{
}

void cpu_count_in_selected(__attribute__((unused)) uint8_t *increment, __attribute__((unused)) uint32_t index)
{
}

void cpu_count_atomically(__attribute__((unused)) uint8_t *increment)
{
}
