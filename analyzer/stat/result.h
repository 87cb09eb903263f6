// result.h: what was counted, and the figures that follow from it. Knows nothing of the kernel's interface,
// so that it can be given readings that no machine at hand would produce.
#pragma once
#include "analyzer/profile/profile.h"
#include "base/event_open.h"

struct reading {
    double value;
    double enabled_ns; // How long the event was wanted,
    double running_ns; // and for how much of that it had a counter.
};

// Adds, or with -1 takes away, the reading of another task, CPU or time.
void reading_add(struct reading *sum, const struct reading *part, int sign);
// Adds a counter that covers the same tasks and time, but only while they are on one CPU or kind of core.
void reading_join(struct reading *whole, const struct reading *part);

enum stat_source { SOURCE_PERF, SOURCE_GETRUSAGE, SOURCE_PROC, SOURCE_SIMULATION };

struct stat_event {
    struct event event;
    enum stat_source source;
    const char *refusal; // Why perf_event does not count it, or NULL.
    bool is_user_only;   // Kernel mode was wanted too, but is not permitted.
};

// One run, one interval of it, or one thread's part.
struct tally {
    double elapsed_ns, user_ns, system_ns; // The last two are NAN if unknown.
    uint64_t resident_bytes;               // The peak of the largest process; 0 if unknown.
    struct reading readings[EVENT_LIST_LIMIT];
    double by_kind[EVENT_LIST_LIMIT][EVENT_CORE_KIND_LIMIT]; // Unscaled.
};

struct stat_thread {
    int pid, tid;
    char *name;
    struct reading *readings; // One for each event.
    bool is_late;             // It was running for a while before it was found.
};

struct stat_interval {
    double end_ns, elapsed_ns;
    struct reading *readings;
};

struct stat_result {
    char *subject;
    ARRAY(struct stat_event) events;
    struct event_core_kind kinds[EVENT_CORE_KIND_LIMIT];
    size_t kind_count;
    ARRAY(struct tally) runs;
    ARRAY(struct stat_interval) intervals;
    ARRAY(struct stat_thread) threads;
    struct profile_simulation simulation; // Its counts have no times beside them.
    bool lacks_processes;                 // The simulator left some out.
    bool lacks_threads;                   // Some threads have no row.
    int status;                           // The command's, as wait gives it.
};

struct spread {
    double mean, deviation; // The sample's standard deviation; NAN for a single run.
};

struct figure {
    const char *reason;  // NULL if there is a count.
    struct spread count; // Nanoseconds for a clock.
    double coverage;     // The share of the time for which it had a counter. Below 1, the count is scaled.
    double by_kind[EVENT_CORE_KIND_LIMIT];
    double ratio;
    const char *ratio_unit; // "GHz", "% of branches"; NULL if there is no ratio.
};

struct figures {
    struct figure events[EVENT_LIST_LIMIT];
    struct spread elapsed_ns, user_ns, system_ns;
    uint64_t resident_bytes; // The most of any run.
    // NAN unless their events were counted.
    double cpus_utilized, ghz, instructions_per_cycle;
};

// Over all of the result's runs.
struct figures stat_figures(const struct stat_result *result);
// Of one interval or thread.
struct figures stat_figures_of(const struct stat_result *result, const struct reading *readings,
                               double elapsed_ns);
void stat_result_drop_threads(struct stat_result *result);
void stat_result_free(struct stat_result *result);
