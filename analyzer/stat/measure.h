// measure.h: counts events for a target, over one run or several.
#pragma once
#include "analyzer/stat/result.h"
#include "analyzer/watch/target.h"

struct stat_request {
    const struct target *target;
    const struct event *events;
    size_t event_count;
    size_t runs;
    uint64_t interval_ns; // 0 for no intervals.
    bool per_thread;
    // Called as each interval is added to the result.
    void (*show_interval)(const struct stat_result *result, void *context);
    void *context;
};

// Call stat_result_free whatever the outcome. A signal ends the repeats, and its run is dropped unless it is
// the only one.
MUST_CHECK bool stat_measure(const struct stat_request *request, struct stat_result *result,
                             struct error *err);
