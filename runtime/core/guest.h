// guest.h: the way in to all of the runtime's larger work. Inside, signals are blocked and calls are not
// counted; afterwards the signal mask is as the program left it. Signal-safe, and fit for hooks.
//
// The work must not call libc, whose functions set errno, use vector registers and can be interposed.
#pragma once
#include "compiler_rt/arcs.h"

// What entering needs of a thread. Only that thread writes it.
struct guest_thread {
    char *stack_top;           // Of a stack for the runtime's work, or NULL to stay on the program's.
    uint64_t own_ns;           // The CPU time of all that work.
    uint64_t own_since_ns;     // The thread's CPU time when the present work began, or 0.
    uint64_t unweighed_own_ns; // Own time that the clocks will take for the program's.
    uint64_t seen_cpu_ns;      // The last reading of the thread's CPU time.
};

extern THREAD_LOCAL struct guest_thread *guest_thread; // NULL until the runtime has met the thread.

// Calls `work` on the thread's private stack, since the program's may be nearly full. The time that it takes
// counts as the profiler's own.
void guest_run(void (*work)(void *), void *argument);
// The same, where all signals are blocked already.
void guest_run_blocked(void (*work)(void *), void *argument);
void guest_end_own_time(struct guest_thread *thread);

static inline bool guest_is_inside(void)
{
    return arcs_suspended();
}

// Masks have the kernel's form: bit N - 1 stands for signal N.
uint64_t guest_block_signals(void); // Returns the old mask.
void guest_set_mask(uint64_t mask);

static inline uint64_t signal_bit(int signal)
{
    return UINT64_C(1) << (signal - 1);
}
