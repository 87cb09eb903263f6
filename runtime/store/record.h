// record.h: all that was measured on one thread, or on a pool of finished ones. Signal-safe.
#pragma once
#include "base/buffer.h"
#include "runtime/core/frame.h"
#include "runtime/core/table.h"
#include "runtime/store/sample.h"

#include <stdbool.h>

struct arc_row {
    frame_t hook, site, function; // The key.
    uint64_t count;
};

// The error of a row is worked out as if its samples weighed the same, so unlike ones get rows of their own.
struct sample_row {
    uint64_t node, weight_class; // The key.
    uint64_t count;
    struct weight weight;
};

struct count_row {
    uint64_t source_plus_1, node; // The key.
    uint64_t samples, count;
};

struct block_row {
    frame_t start; // The key.
    uint64_t executions, instructions, flops, uncounted;
};

struct lock_row {
    uint64_t use, node; // The key.
    uint64_t ns;
};

struct moment_row {
    uint64_t time_ns, period;
    uint32_t node, tid;
    int32_t cpu;
    uint32_t source;
};

// Samples that have no stack.
enum aside { ASIDE_OWN, ASIDE_PAUSED, ASIDE_LOST, ASIDE_COUNT };

// Only the thread itself writes these, and without a lock. All are 64-bit sums.
struct tally {
    uint64_t own_ns; // Timed, as opposed to sampled. This one is copied here by thread_update_record.
    struct weight aside[ASIDE_COUNT];
    uint64_t samples, system_samples, lost_samples;
    uint64_t user_ns_by_clock[GMON_CLOCK_TIMER + 1];
};

struct record {
    char name[16];
    frame_t start_routine;
    int tid; // 0 for a pool.
    uint64_t thread_count;
    uint64_t start_ns, elapsed_ns, cpu_ns;
    uint64_t queued_ns;          // For how long it was ready to run but had no CPU; 0 if unknown.
    enum gmon_clock first_clock; // For a thread that had no sample.
    struct tally tally;
    struct tally forgotten; // Its value at the last reset, which another thread may have made.
    struct table arcs, samples, counts, locks, blocks;
    struct buffer moments;
    uint32_t open_wait_node; // Where the watcher last saw it blocked, or 0; and its time off the CPU since.
    uint64_t open_wait_ns;
};

void record_init(struct record *record);
// Adds `from` to `pool`. False, with nothing added, if there is no memory.
bool record_merge(struct record *pool, const struct record *from);
// For a copy, or a finished thread: takes out of the tally what a reset has forgotten.
void record_settle(struct record *record);
enum gmon_clock record_main_clock(const struct record *record);
void record_free(struct record *record);
