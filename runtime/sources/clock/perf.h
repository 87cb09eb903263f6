// perf.h: a perf event that signals one thread each time it has run a while in user mode. Signal-safe.
#pragma once
#include "gmon/format.h"
#include "runtime/sources/events/ring.h"

struct perf_clock {
    enum gmon_clock source; // GMON_CLOCK_NONE if there is no event.
    uint64_t period_ns;     // Nominal for cycles, until weights are scaled to the kernel's clock.
    struct ring ring;       // It has records only if the user chose a rate or events.
};

// Opens the best source that works and is no better than `best`.
bool perf_clock_open(struct perf_clock *clock, enum gmon_clock best, uint64_t period_ns, int tid, int signal);
void perf_clock_close(struct perf_clock *clock);
