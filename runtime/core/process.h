// process.h: what the runtime knows about the process that it lives in. Signal-safe. docs/ARCHITECTURE.md
// says who may write each part.
#pragma once
#include "base/run_options.h"
#include "gmon/format.h"

#include <stdatomic.h>

struct process {
    // Set at the start, and never changed.
    bool started; // Until then, and for good in a second copy of the runtime, wrappers only forward.
    struct run_settings settings;
    uint64_t frequency;    // Of the clock, from -F or -c; 0 for the default.
    struct buffer options; // The variables that set them, as text.
    bool file_each;        // GMON_OUT_PREFIX asked for a file for each process.
    bool writes_classic_records;
    bool privileged;        // By setuid or the like.
    bool is_under_valgrind; // Then calls are counted, and nothing else is done.
    int32_t rank;
    uint32_t rank_count;
    struct buffer command;
    size_t page_size;
    uint64_t early_ns;               // The CPU time used before the runtime started; 0 if it started paused.
    const atomic_size_t *peak_bytes; // Of the runtime's memory.

    // Set at the start and in the child of a fork.
    int pid, parent_pid;
    uint64_t run_id, key, parent_key;
    struct buffer path; // Of the profile.

    // Set there too, and by a reset.
    uint64_t start_date_ns, start_ns; // By the real-time and the monotonic clock.
    uint64_t start_cpu_ns;            // The process's CPU clock when the profile began.

    // Written by any thread.
    _Atomic uint64_t helper_ns, watcher_ns; // CPU time of our own tasks. Only the first are in the process.
    _Atomic uint64_t *forks;                // Shared with the children, which count themselves.
    atomic_bool is_observed; // An ancestor saves its checkpoints and takes its snapshots from outside.
    atomic_uint flags;       // GMON_PROCESS_*.
    // Bit 0 is set during a pause. The rest is then the active time so far, and otherwise the paused time.
    _Atomic uint64_t pause;
};

extern struct process process;

// False in a vfork child, whose memory is its parent's, and in any child made behind libc's back.
bool process_is_profiled(void);
bool process_has_one_thread(void); // False if in doubt.

static inline bool process_is_paused(const struct process *subject)
{
    return subject->pause & 1;
}

// A clock that stands still during pauses, given the monotonic one.
static inline uint64_t process_active_ns(const struct process *subject, uint64_t now_ns)
{
    uint64_t pause = subject->pause;
    return pause & 1 ? pause >> 1 : now_ns - (pause >> 1);
}

// As of `now_ns`, by the monotonic clock. Does not switch the hooks; control.h does both. Active and paused
// time add up to that clock, so each gives the other.
static inline void process_pause(struct process *subject, bool paused, uint64_t now_ns)
{
    if (paused)
        subject->flags |= GMON_PROCESS_PAUSED;
    for (uint64_t old = subject->pause; (old & 1) != paused;)
        if (atomic_compare_exchange_weak(&subject->pause, &old, (now_ns - (old >> 1)) << 1 | paused))
            return;
}
