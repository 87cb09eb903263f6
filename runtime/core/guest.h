// guest.h: the way in to all of the runtime's larger work. Inside, signals are blocked and calls are not
// counted; afterwards errno and the signal mask are as the program left them. Signal-safe.
#pragma once
#include "compiler_rt/arcs.h"

struct guest {
    uint64_t mask; // The kernel's form: bit N - 1 for signal N. It may be changed before leaving.
    struct arc_table *arcs;
    int saved_errno;
};

struct guest guest_enter(void);
void guest_leave(const struct guest *guest);
static inline bool guest_is_inside(void)
{
    return arcs_suspended();
}

// Enters, and calls `work` on the thread's private stack, since the program's may be nearly full.
// The time that it takes counts as the profiler's own.
void guest_run(void (*work)(void *), void *argument);
// The same, from a handler that has all signals blocked already.
void guest_run_in_handler(void (*work)(void *), void *argument);

uint64_t guest_block_signals(void); // Returns the old mask.
void guest_set_mask(uint64_t mask);
// Takes back a pending signal that our own work raised. False if there was none.
bool guest_drop_signal(int signal);

static inline uint64_t signal_bit(int signal)
{
    return UINT64_C(1) << (signal - 1);
}
