// metric.h: what a source says of the thing that it measures. The source writes it, without a lock.
#pragma once
#include <stdatomic.h>
#include <stdint.h>

// What became of a metric's samples, summed over all threads.
struct metric_losses {
    _Atomic uint64_t lost_samples, throttles, enabled_ns, running_ns;
};

// The strings last as long as the process.
struct stored_metric {
    const char *name;              // NULL if it was not asked for.
    _Atomic(const char *) refusal; // Why it cannot be recorded, or NULL.
    uint32_t flags;                // GMON_EVENT_*.
    _Atomic uint64_t period;       // 0 if it varies.
    struct metric_losses losses;
};
