// sampler.h: turns a signal from one of a thread's clocks into a weighted stack. Signal-safe.
#pragma once
#include <signal.h>
#include <ucontext.h>

// From the handler, with all signals blocked.
void sampler_receive(const siginfo_t *info, const ucontext_t *context);
