// sample.h: what is known of a sample besides its stack.
#pragma once
#include "base/run_options.h"
#include "gmon/format.h"
#include "runtime/core/frame.h"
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
    uint64_t lock_use; // If not 0, the sample only says what its stack had to do with a lock.
};

// A lock's place, with the role where a frame has its kind.
static inline uint64_t lock_use_make(frame_t lock, enum gmon_lock_role role)
{
    return lock | (uint64_t)role << FRAME_KIND_SHIFT;
}
