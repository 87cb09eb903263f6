// batch.h: samples at rates where a signal for each would take longer than the period. The kernel copies the
// registers and the top of the stack, and the thread walks a batch of those copies at each signal of a slower
// clock. Signal-safe; call with signals blocked, on the thread itself.
#pragma once
#include "runtime/sources/events/ring.h"
#include "runtime/unwind/walk.h"

enum { BATCH_LONGEST_PERIOD_NS = 99999, BATCH_SAMPLES = 20 };

struct batch_sample {
    struct stack_copy stack;
    uint64_t time_ns;
    int32_t cpu;
};

// Whether a sample can still be understood a moment after it was taken. It cannot once the program has
// paused, named a region or closed a library.
bool batch_is_allowed(void);
// Before dlclose. Waits for the walks that are under way.
void batch_forbid(void);

bool batch_open(struct ring *ring, uint64_t period_ns, int tid);
// Visits the new samples. Returns false if batches are no longer allowed, or `visit` did for any.
bool batch_read(struct ring *ring, bool (*visit)(const struct batch_sample *sample));
void batch_after_fork(void);
