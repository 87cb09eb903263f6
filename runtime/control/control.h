// control.h: starting, stopping and resetting, as the program, a delay or hprof snapshot asks. Signal-safe.
#pragma once
#include <stdbool.h>

// Not signal-safe. Applies --paused and --delay, and leaves the hooks off.
void control_start(void);
// Switches the hooks on or off, to suit a pause and what else is going on. Any thread, at any time.
void control_switch_hooks(void);
// Also calls off a delay.
void control_record(bool on);
// Ends a delay that is over, and carries out what hprof run has asked for. Call with signals blocked.
void control_catch_up(void);
// Forgets all that this process has measured. Call with signals blocked. False if the store stayed locked.
bool control_reset(void);

// Around dlclose, with signals blocked. In between, every call is checked against the library that now has
// its address.
void control_begin_unloading(void);
void control_end_unloading(void);
void control_after_fork(void);
