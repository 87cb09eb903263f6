// lanes.h: a profile's timeline, as what each thread did from when to when. Times count from the start of the
// thread's run.
#pragma once
#include "analyzer/profile/profile.h"

enum lane_state { LANE_RUNNING, LANE_SPINNING, LANE_BLOCKED, LANE_QUEUED };

// One sample, or one wait.
struct lane_step {
    double start_ns, end_ns;
    double ns; // What it stands for. That is its length, unless it had to make room for its neighbours.
    uint32_t lane, node;
    int32_t cpu; // -1 if unknown.
    enum lane_state state;
};

struct lane {
    uint32_t thread, tid; // Many lanes share a pool of finished threads.
    uint32_t run;
    uint32_t first, count; // Its steps, in order of time. They never overlap.
};

struct lanes {
    ARRAY(struct lane) lanes; // By run, rank, process and thread.
    ARRAY(struct lane_step) steps;
    double length_ns; // Of the longest run.
};

// A stretch of time within a run. A zeroed one is the whole run.
struct time_span {
    double from_ns, to_ns;
};

// The profile was loaded with `timeline`. Steps are cut to the span, and those of stacks that narrowing has
// left out are dropped.
struct lanes lanes_create(const struct profile *profile, struct time_span span);
void lanes_free(struct lanes *lanes);
// When each run began, in the time of the profile's moments. The caller frees the result.
uint64_t *lanes_run_starts(const struct profile *profile);
// Whether a moment is one of time, and not of another event.
bool lanes_show(const struct profile *profile, const struct profile_moment *moment);
// "rank 1", "thread 4711 (worker)". The caller frees it.
char *lane_name(const struct profile *profile, const struct lane *lane);

static inline bool lane_is_main(const struct profile *profile, const struct lane *lane)
{
    return lane->tid == profile->processes.items[profile->threads.items[lane->thread].process].pid;
}
