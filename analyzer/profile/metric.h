// metric.h: what a profile measures. CPU time, waiting time and every event are metrics of this one kind, and
// reports know no more of one than this description.
#pragma once
#include "analyzer/profile/cost.h"

enum metric_unit { METRIC_COUNT, METRIC_NS, METRIC_BYTES };
// By rising preference: where recordings differ, only those from the last source are used.
enum metric_source { METRIC_SAMPLED, METRIC_COUNTED, METRIC_SIMULATED };
// How processes and runs combine. With METRIC_MAX the process with the greatest whole stands for all.
enum metric_combination { METRIC_SUM, METRIC_MAX };

// Every profile has the first three, recorded or not. The others are called events.
enum {
    METRIC_CPU,
    METRIC_SYSTEM, // The part of the CPU time that was spent in the kernel.
    METRIC_WALL,   // CPU and waiting time together.
    METRIC_FIRST_EVENT,
    METRIC_LIMIT = 32, // A set of metrics is a uint32_t, with a bit for each.
};

struct metric {
    const char *name;   // As --event takes it: "cpu", "page-faults".
    const char *title;  // In headings: "CPU time", "page-faults".
    const char *option; // With which `hprof run` records it, if that is not -e NAME.
    enum metric_unit unit;
    enum metric_combination combination;
    bool is_steady; // It hardly depends on how busy the machine is.

    // What a recording says of it.
    enum metric_source source;
    bool lacks_callers; // Its stacks are one frame deep, so totals must be estimated from call counts.
    uint32_t sum_of;    // The set of metrics whose sum it is, if it has no costs of its own.

    // What the profile has of it.
    uint32_t index;                // Its place among the profile's metrics, and its column in every table.
    struct cost whole;             // Over all stacks. The profiler's own part is not in it.
    double unsampled;              // The part of that which has no stack.
    uint64_t samples;              // As recorded.
    double enabled_ns, running_ns; // If they differ it took turns on a counter, and was scaled up.
    uint32_t runs, batch_runs[COST_BATCHES]; // Those that recorded it: all, and in each batch.
};

// The description of any name. One that hprof does not know is a sampled count. Borrows the name.
struct metric metric_named(const char *name);
// Whether --event could ask for it, in some profile.
bool metric_is_known(const char *name);
bool metric_is_heap(const struct metric *metric);
// Whether it is a hardware event for which --simulate has the same or a stand-in.
bool metric_can_be_simulated(const char *name);
// The names that hprof knows, without aliases; NULL after the last.
const char *metric_known_name(size_t index);
// An alias will do, and so will a name without the modifier that was recorded.
bool metric_answers_to(const char *recorded_name, const char *wanted);
const char *metric_unit_name(enum metric_unit unit);       // "count", "ns" or "bytes"
const char *metric_source_name(enum metric_source source); // "sampled", "counted" or "simulated"

// Whether a view of this profile can be by it.
static inline bool metric_is_offered(const struct metric *metric)
{
    return metric->runs && metric->index != METRIC_SYSTEM;
}

static inline bool metric_is_event(const struct metric *metric)
{
    return metric->index >= METRIC_FIRST_EVENT;
}

// Whether it is an event that equals the CPU time.
static inline bool metric_is_clock(const struct metric *metric)
{
    return metric->sum_of == 1U << METRIC_CPU;
}

static inline bool metric_is_exact(const struct metric *metric)
{
    return metric->source != METRIC_SAMPLED;
}

// Whether the same work gives other figures when the machine is busy.
static inline bool metric_follows_load(const struct metric *metric)
{
    return !metric_is_exact(metric) && !metric->is_steady;
}

static inline double metric_percent(const struct metric *metric, double amount)
{
    return metric->whole.amount > 0 ? 100 * amount / metric->whole.amount : 0;
}

// The mean over the runs that recorded it.
static inline double metric_per_run(const struct metric *metric, double amount)
{
    return metric->runs ? amount / metric->runs : amount;
}
