// cpu.h: what counting blocks needs from the CPU. Signal-safe. Only x86-64 code can be instrumented, so the
// other CPUs' versions refuse everything.
#pragma once
#include "compiler_rt/block_table.h"

#include <stdbool.h>

// Whether the program leaves alone the register that selects a thread's counters.
bool cpu_can_select_counters(void);
bool cpu_select_counters(uint64_t *counts);
void cpu_set_block_hooks(struct block_hooks *hooks);

// Both change the instruction of a BLOCK_INCREMENT record, which must be writable.
// No thread may be running the module's code during the first.
void cpu_count_in_selected(uint8_t *increment, uint32_t index);
void cpu_count_atomically(uint8_t *increment);
