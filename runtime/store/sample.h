// sample.h: what is known of a sample besides its stack.
#pragma once
#include "base/run_options.h"
#include "gmon/format.h"
#include "runtime/core/weight.h"

// The rows of the store's metrics. Below these, a source is the number of an event that the user asked for.
enum {
    SOURCE_WAITING = RUN_EVENT_LIMIT,
    SOURCE_QUEUED,
    SOURCE_HEAP, // The first of its events.
    SOURCE_CLOCK = SOURCE_HEAP + GMON_HEAP_EVENT_COUNT,
    SOURCE_COUNT
};

struct sample {
    struct weight weight; // For any source but the clock, `user_ns` is its count.
    uint64_t time_ns;     // Monotonic; only with a timeline.
    int32_t cpu;
    uint32_t source;
};
