// waits.h: where each thread was blocked, from a profile that was recorded with --wall.
#pragma once
#include "analyzer/view/view.h"

struct view_wait {
    uint32_t thread;
    uint32_t node; // The innermost frame that is not folded; if all are, the innermost one.
    const struct profile_function *call; // The folded function that this frame called, or NULL.
    double ns;
    uint64_t thread_count; // In the ranking: how many threads waited there.
};

struct view_thread_time {
    double cpu_ns, waiting_ns;
    struct view_range waits; // By falling time.
};

struct view_waits {
    ARRAY(struct view_wait) waits;
    ARRAY(struct view_wait) ranking;  // Those of one stack added up over all threads, by falling time.
    struct view_thread_time *threads; // As the profile's.
};

// Empty if the profile has no waiting time, or the view's rows are not functions.
struct view_waits view_waits(const struct view *view);
void view_waits_free(struct view_waits *waits);
