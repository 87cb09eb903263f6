// signals.h: keeps the runtime's signals out of the program's way. Signal-safe.
//
// The runtime needs a signal to sample with, and a handler on every signal that would kill. It samples with
// one that the program takes no interest in, and steps aside to another when that changes. The program sees
// only what it set itself.
#pragma once
#include <signal.h>
#include <stdint.h>

// These four need blocked signals.
void signals_start(void);
void signals_after_fork(void);
// Chooses the calling thread's signal and starts its clocks. `mask` is the one that the thread will come back
// to, and may lack `hidden_signal` although the program believes that to be blocked.
void signals_begin_thread(int hidden_signal, uint64_t *mask);
void signals_end_thread(void);

// The signal that the calling thread is sampled with, or 0.
int signals_of_this_thread(void);

// As sigaction, pthread_sigmask and sigaltstack.
int signals_set_action(int signal, const struct sigaction *action, struct sigaction *old);
int signals_set_mask(int how, const sigset_t *set, sigset_t *old);
int signals_set_stack(const stack_t *stack, stack_t *old);

// Between these, the thread's mask really is what the program believes, for the kernel to hand on or to put
// back. The first returns what the second needs. Safe in a vfork child.
int signals_show_mask(void);
void signals_hide_mask(int shown);
// The same for all that the next program inherits.
int signals_before_exec(void);
void signals_after_failed_exec(int shown);
