// sampler.h: turns a signal from one of a thread's clocks into a weighted stack. Signal-safe.
#pragma once
#include <signal.h>
#include <ucontext.h>

// From the handler, with all signals blocked.
void sampler_receive(const siginfo_t *info, const ucontext_t *context);
// Inside the runtime: records the calling thread's copies, because it may get no further signal.
void sampler_flush(void);
// From the program: records its events' copies, before a pause or a region changes what they mean.
void sampler_flush_events(void);
