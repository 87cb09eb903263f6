// clocks.h: which clocks a thread runs, how fast, and what each of their signals stands for. Signal-safe;
// call with signals blocked, on the thread itself.
//
// The timer always runs. Where task-clock does too, that gives the user time, and the timer only the
// system time. Where there is a batch as well, its samples share task-clock's time.
#pragma once
#include "runtime/sources/clock/batch.h"
#include "runtime/sources/clock/perf.h"
#include "runtime/sources/clock/timer.h"
#include "runtime/sources/events/events.h"

struct clocks {
    int tid, signal; // The caller sets these two and `events`.
    struct timer_clock timer;
    struct perf_clock perf;
    struct batch batch;
    struct event_rings *events; // They start and stop with the clocks.
    uint64_t perf_fds;          // A bit for each number, modulo 64, that a signal of ours can carry.
    uint64_t perf_due_ns;       // The thread's CPU time at which to open the event; 0 for never.
    uint64_t perf_valid_ns;     // Signals before this CPU time come from an event that has been replaced.
    uint64_t clocked_ns;        // The time that task-clock has measured.
};

// A process starts with a burst of faster sampling, so that a short run has a profile.
void clocks_start_burst(void);
void clocks_after_fork(void);
void clocks_start(struct clocks *clocks);
void clocks_stop(struct clocks *clocks); // Also from another thread, once this one is gone.
// `clocks` may be NULL.
bool clocks_sent(const struct clocks *clocks, const siginfo_t *info);
// Returns the clock that sent a signal, and its weight. `cpu_ns` is the thread's CPU time.
enum gmon_clock clocks_read(struct clocks *clocks, const siginfo_t *info, uint64_t cpu_ns,
                            struct weight *weight);
// After a signal of task-clock has been dealt with: changes the rate or the source, if that is due.
void clocks_adjust(struct clocks *clocks);
enum gmon_clock clocks_source(const struct clocks *clocks); // Of the user time.
uint64_t clocks_period_ns(void);                            // Of a new thread. A long one slows down.
// Whether the user, or the burst, asked for more samples than are cheap.
bool clocks_are_hurried(void);
