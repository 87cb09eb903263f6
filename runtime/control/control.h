// control.h: starting, stopping and resetting, as the program, a delay or hprof snapshot asks. Signal-safe.
#pragma once
#include <stdbool.h>
#include <stdint.h>

// Not signal-safe. Applies --paused and --delay.
void control_start(void);
// Also calls off a delay.
void control_record(bool on);
// When a delay will end, or 0.
uint64_t control_delay_end_ns(void);
void control_end_delay_if_due(void);
// Forgets all that this process has measured. Call with signals blocked. False if the store stayed locked.
bool control_reset(void);
