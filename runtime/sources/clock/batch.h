// batch.h: a clock whose samples are copies (copies.h): cycles, or task-clock at rates where a signal for
// each sample would take longer than the period. Signal-safe; call with signals blocked, on the thread
// itself.
//
// A slower task-clock event, the pacer, signals the thread to read a batch. The pacer also measures the time:
// the samples of a batch share its period. So the counter says only where the time went, and if it counts
// slowly, or not at all, no time is lost: a signal that finds no samples is a sample itself.
#pragma once
#include "gmon/format.h"
#include "runtime/sources/events/copies.h"

enum { BATCH_HIGH_RATE_PERIOD_NS = 99999 };

struct batch {
    enum gmon_clock source; // GMON_CLOCK_NONE if it is closed.
    struct ring ring;
    uint64_t period_ns;
    uint64_t period;     // In the source's own unit.
    uint64_t prepaid_ns; // The part of the pacer's present period that was given out early.
    uint64_t walked,
        cut;          // Of the thread's copies: all, and those that gave less than a live walk would have.
    bool is_given_up; // By this thread, for good.
};

// Where one of the thread's samples goes.
struct batch_reader {
    bool (*is_wanted)(const struct copied_sample *sample);
    // Returns false if the copy gave less than a live walk would have.
    bool (*record)(void *context, const struct copied_sample *sample, uint64_t weight_ns);
    void *context;
};

// Replaces what was open. On failure the batch is closed.
bool batch_open(struct batch *batch, enum gmon_clock source, uint64_t period_ns, int tid);
void batch_close(struct batch *batch); // From any thread.
// Whether it should be opened again, or closed, because something has changed.
bool batch_is_outdated(const struct batch *batch, uint64_t period_ns);
uint64_t batch_pacer_period_ns(const struct batch *batch);

// At the pacer's signal, which stands for `paced_ns`, of which `weight_ns` were the program's. Shares that
// weight among the new samples, and returns what is left for the signal's own stack.
uint64_t batch_read(struct batch *batch, uint64_t paced_ns, uint64_t weight_ns,
                    const struct batch_reader *reader);
// Before the pacer's signal, which may never come. The samples weigh a period each.
void batch_flush(struct batch *batch, const struct batch_reader *reader);
void batch_after_fork(void);
