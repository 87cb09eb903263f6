// perf.h: a task-clock event that signals one thread each time it has run a while in user mode. Signal-safe.
//
// Its timer is checked against the mode that it interrupts, so no signal is raised inside a system call.
#pragma once
#include "runtime/sources/events/ring.h"

struct perf_clock {
    uint64_t period_ns;
    struct ring
        ring; // Without a head if there is no event. It has records only if the user chose a rate or events.
};

// On failure `clock` is untouched.
bool perf_clock_open(struct perf_clock *clock, uint64_t period_ns, int tid, int signal);
// How many periods a signal stands for.
uint64_t perf_clock_read(struct perf_clock *clock);
