// cycles.h: what the process has learnt of its cycle counter: whether it may be used, and how fast it counts.
// Signal-safe and lock-free.
#pragma once
#include <stdbool.h>
#include <stdint.h>

// Why cycles may not be used any more, or NULL. The first reason stays, for forked children too.
const char *cycles_refusal(void);
void cycles_refuse(const char *reason);
// The same for a reason that concerns one thread, and stops no other.
void cycles_note_shortfall(const char *reason);

// How many cycles take this long in user mode, as last measured.
uint64_t cycles_in(uint64_t ns);
// Adds to the measurement: while task-clock ran for `ns`, the counter's overflows stood for `cycles`. Refuses
// a counter that turns out not to count.
void cycles_measure(uint64_t cycles, uint64_t ns);
