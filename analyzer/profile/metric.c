#include "analyzer/profile/metric.h"
#include "analyzer/util/memory.h"
#include "base/event.h"

// The metrics that are not perf's events. Those are in base/event.c.
static const struct metric own_metrics[] = {
    {"cpu", "CPU time", "", .unit = METRIC_NS},
    {"wall", "CPU and waiting time", "--wall", .unit = METRIC_NS},
    {"waiting", "waiting time", "--wall", .unit = METRIC_NS},
    {"flops", "flops", "", .unit = METRIC_COUNT},
    {"allocations", "allocations", "--heap", .unit = METRIC_COUNT},
    {"allocated-bytes", "allocated bytes", "--heap", .unit = METRIC_BYTES},
    {"temporary-allocations", "temporary allocations", "--heap", .unit = METRIC_COUNT},
    {"peak-bytes", "bytes at the peak", "--heap", .unit = METRIC_BYTES, .combination = METRIC_MAX},
    {"leaked-bytes", "bytes never freed", "--heap", .unit = METRIC_BYTES},
};

static const char *const steady_events[] = {"page-faults", "minor-faults", "instructions", "branches"};

static bool parse(const char *name, struct event *event)
{
    return event_parse(name, strlen(name), event);
}

struct metric metric_named(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(own_metrics); i++)
        if (strcmp(name, own_metrics[i].name) == 0)
            return own_metrics[i];
    struct event event;
    struct metric metric = {name, name,
                            .unit = parse(name, &event) && event_is_clock(&event) ? METRIC_NS : METRIC_COUNT};
    for (size_t i = 0; i < ARRAY_SIZE(steady_events); i++)
        metric.is_steady |= metric_answers_to(name, steady_events[i]);
    return metric;
}

bool metric_is_known(const char *name)
{
    struct event event;
    return metric_named(name).option || parse(name, &event);
}

bool metric_is_heap(const struct metric *metric)
{
    return metric->option && strcmp(metric->option, "--heap") == 0;
}

bool metric_can_be_simulated(const char *name)
{
    static const char *const stems[] = {"instructions", "branch", "cache-", "L1-dcache-", "LLC-"};
    for (size_t i = 0; i < ARRAY_SIZE(stems); i++)
        if (strncasecmp(name, stems[i], strlen(stems[i])) == 0)
            return true;
    return false;
}

const char *metric_known_name(size_t index)
{
    if (index < ARRAY_SIZE(own_metrics))
        return own_metrics[index].name;
    index -= ARRAY_SIZE(own_metrics);
    return index < event_table_size ? event_table[index].name : NULL;
}

bool metric_answers_to(const char *recorded_name, const char *wanted)
{
    struct event a, b;
    return strcmp(recorded_name, wanted) == 0 ||
           (parse(recorded_name, &a) && parse(wanted, &b) && event_is(&a, b.type, b.config) &&
            (b.mode == EVENT_MODE_ANY || b.mode == a.mode));
}

const char *metric_unit_name(enum metric_unit unit)
{
    static const char *const names[] = {"count", "ns", "bytes"};
    return names[unit];
}

const char *metric_source_name(enum metric_source source)
{
    static const char *const names[] = {"sampled", "counted", "simulated"};
    return names[source];
}
