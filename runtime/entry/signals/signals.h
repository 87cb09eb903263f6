// signals.h: shares signals with the program. The runtime needs its sampling signal to stay handled and
// unblocked, and a handler on every signal that would kill. The program sees only what it set itself.
// Signal-safe.
#pragma once
#include "runtime/store/thread.h"

#include <signal.h>

void signals_start(void);
// For a thread that the runtime has just met: unblocks the sampling signal in `mask`, and remembers.
void signals_adopt_mask(uint64_t *mask);
// Gives the thread a signal stack if it has none, so that a stack overflow leaves a profile.
void signals_lend_stack(struct thread *thread);

// As sigaction, pthread_sigmask, sigsuspend and sigaltstack.
int signals_set_action(int signal, const struct sigaction *action, struct sigaction *old);
int signals_set_mask(int how, const sigset_t *set, sigset_t *old);
int signals_suspend(const sigset_t *mask);
int signals_set_stack(const stack_t *stack, stack_t *old);

// The next program must inherit what this one set. Safe in a vfork child.
void signals_before_exec(void);
void signals_after_failed_exec(void);
