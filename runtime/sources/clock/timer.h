// timer.h: a POSIX timer on the calling thread's CPU time. It fires at most once a kernel tick. Signal-safe.
#pragma once
#include "runtime/core/weight.h"

#include <signal.h>
#include <stdbool.h>

struct timer_clock {
    bool running;
    int id;
    uint64_t total_ns, user_ns, cpu_ns; // At the last reading.
    uint64_t weighed_ns;                // The CPU time up to which weights have been given out.
};

// With an interval of 0 it fires at every tick.
void timer_clock_start(struct timer_clock *timer, uint64_t interval_ns, int tid, int signal);
void timer_clock_stop(struct timer_clock *timer); // From any thread.
bool timer_clock_sent(const siginfo_t *info);
// What a signal stands for. `cpu_ns` is the thread's CPU time.
struct weight timer_clock_read(struct timer_clock *timer, uint64_t cpu_ns);
