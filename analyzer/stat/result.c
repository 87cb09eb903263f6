#include "analyzer/stat/result.h"

#include <math.h>

void reading_add(struct reading *sum, const struct reading *part, int sign)
{
    sum->value += sign * part->value;
    sum->enabled_ns += sign * part->enabled_ns;
    sum->running_ns += sign * part->running_ns;
}

void reading_join(struct reading *whole, const struct reading *part)
{
    whole->value += part->value;
    whole->enabled_ns = MAX(whole->enabled_ns, part->enabled_ns);
    whole->running_ns += part->running_ns;
}

// Welford's running mean and sum of squared deviations. NAN is passed over.
struct moments {
    double count, mean, squares;
};

static void moments_add(struct moments *moments, double value)
{
    if (isnan(value))
        return;
    double step = value - moments->mean;
    moments->mean += step / ++moments->count;
    moments->squares += step * (value - moments->mean);
}

static struct spread spread_of(struct moments moments)
{
    return (struct spread){moments.count > 0 ? moments.mean : NAN,
                           moments.count > 1 ? sqrt(moments.squares / (moments.count - 1)) : NAN};
}

// Only hardware counters take turns. A task that never ran has a true zero.
static double coverage_of(const struct event *event, const struct reading *reading)
{
    if (!event_is_hardware(event) || reading->enabled_ns <= 0)
        return 1;
    double coverage = reading->running_ns / reading->enabled_ns;
    return coverage > 0.9995 ? 1 : coverage; // The parts of a reading are not taken at the same instant.
}

// Nothing runs without cycles and instructions, whatever the kernel says of their counter.
static bool is_false_zero(const struct event *event, const struct reading *reading, const struct tally *run)
{
    return (event_is(event, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES) ||
            event_is(event, PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS)) &&
           reading->value == 0 && run->user_ns + run->system_ns > 0;
}

static struct figure count_event(const struct stat_event *event, size_t index, const struct tally *runs,
                                 size_t run_count)
{
    struct figure figure = {.count = {NAN, NAN}};
    if (event->refusal && event->source == SOURCE_PERF) {
        figure.reason = event->refusal;
        return figure;
    }
    struct moments counts = {0}, coverages = {0};
    SLICE_EACH (run, runs, run_count) {
        const struct reading *reading = &run->readings[index];
        double coverage =
            is_false_zero(&event->event, reading, run) ? 0 : coverage_of(&event->event, reading);
        moments_add(&counts, coverage > 0 ? reading->value / coverage : NAN);
        moments_add(&coverages, coverage);
        for (size_t kind = 0; kind < EVENT_CORE_KIND_LIMIT; kind++)
            figure.by_kind[kind] += run->by_kind[index][kind] / (double)run_count;
    }
    figure.count = spread_of(counts);
    figure.coverage = coverages.mean;
    if (counts.count == 0)
        figure.reason = event->source == SOURCE_PERF
                            ? "it never had a counter: count fewer events at once, or run for longer"
                            : "the thread ended before /proc was read";
    return figure;
}

static enum event_mode mode_of(const struct stat_event *event)
{
    return event->is_user_only ? EVENT_MODE_USER : event->event.mode ?: EVENT_MODE_BOTH;
}

// The count of the first such event, in the mode of `like` if that is given; NAN if there is none.
static double count_of(const struct stat_result *result, const struct figures *figures, uint32_t type,
                       uint64_t config, const struct stat_event *like)
{
    for (size_t i = 0; i < result->events.count; i++) {
        const struct stat_event *event = &result->events.items[i];
        if (event_is(&event->event, type, config) && !figures->events[i].reason &&
            (!like || mode_of(event) == mode_of(like)))
            return figures->events[i].count.mean;
    }
    return NAN;
}

static double cpu_ns_of(const struct stat_result *result, const struct figures *figures)
{
    double task_ns = count_of(result, figures, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, NULL);
    return isnan(task_ns) ? count_of(result, figures, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, NULL)
                          : task_ns;
}

static bool set_ratio(struct figure *figure, double factor, double divisor, const char *unit)
{
    if (!(divisor > 0))
        return false;
    figure->ratio = factor * figure->count.mean / divisor;
    figure->ratio_unit = unit;
    return true;
}

static bool relate_to_partner(const struct stat_result *result, struct figures *figures, size_t index)
{
    static const struct {
        uint64_t config, partner;
        double factor;
        const char *unit;
    } pairs[] = {
        {PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CPU_CYCLES, 1, "instructions per cycle"},
        {PERF_COUNT_HW_BRANCH_MISSES, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 100, "% of branches"},
        {PERF_COUNT_HW_CACHE_MISSES, PERF_COUNT_HW_CACHE_REFERENCES, 100, "% of cache references"},
        {PERF_COUNT_HW_STALLED_CYCLES_FRONTEND, PERF_COUNT_HW_CPU_CYCLES, 100, "% of cycles"},
        {PERF_COUNT_HW_STALLED_CYCLES_BACKEND, PERF_COUNT_HW_CPU_CYCLES, 100, "% of cycles"},
    };
    static const char *const operations[] = {[PERF_COUNT_HW_CACHE_OP_READ] = "% of its loads",
                                             [PERF_COUNT_HW_CACHE_OP_WRITE] = "% of its stores",
                                             [PERF_COUNT_HW_CACHE_OP_PREFETCH] = "% of its prefetches"};
    const struct stat_event *event = &result->events.items[index];
    struct figure *figure = &figures->events[index];
    for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
        if (event_is(&event->event, PERF_TYPE_HARDWARE, pairs[i].config))
            return set_ratio(figure, pairs[i].factor,
                             count_of(result, figures, PERF_TYPE_HARDWARE, pairs[i].partner, event),
                             pairs[i].unit);
    uint64_t config = event->event.config, accesses = config & 0xffff;
    // A simulation's last cache has no counts of accesses, so its misses are set against all.
    if (event->source == SOURCE_SIMULATION && event->event.type == PERF_TYPE_HW_CACHE &&
        (config & 0xff) == PERF_COUNT_HW_CACHE_LL)
        return set_ratio(figure, 100,
                         count_of(result, figures, PERF_TYPE_HW_CACHE,
                                  (accesses & 0xff00) | PERF_COUNT_HW_CACHE_L1D, event),
                         accesses >> 8 == PERF_COUNT_HW_CACHE_OP_READ ? "% of all loads" : "% of all stores");
    return event->event.type == PERF_TYPE_HW_CACHE && config != accesses &&
           set_ratio(figure, 100, count_of(result, figures, PERF_TYPE_HW_CACHE, accesses, event),
                     operations[accesses >> 8]);
}

static void relate(const struct stat_result *result, struct figures *figures, size_t index)
{
    const struct event *event = &result->events.items[index].event;
    struct figure *figure = &figures->events[index];
    double cpu_ns = cpu_ns_of(result, figures), *headline = NULL;
    if (event_is_clock(event)) {
        if (set_ratio(figure, 1, figures->elapsed_ns.mean, "CPUs utilised"))
            headline = &figures->cpus_utilized;
    } else if (event_is(event, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES)) {
        if (set_ratio(figure, 1, cpu_ns, "GHz"))
            headline = &figures->ghz;
    } else if (!relate_to_partner(result, figures, index)) {
        set_ratio(figure, 1e9, cpu_ns, "per CPU second");
    } else if (event_is(event, PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS)) {
        headline = &figures->instructions_per_cycle;
    }
    if (headline && isnan(*headline))
        *headline = figure->ratio;
}

static struct figures figures_of_runs(const struct stat_result *result, const struct tally *runs,
                                      size_t count)
{
    struct moments elapsed = {0}, user = {0}, system = {0};
    SLICE_EACH (run, runs, count) {
        moments_add(&elapsed, run->elapsed_ns);
        moments_add(&user, run->user_ns);
        moments_add(&system, run->system_ns);
    }
    struct figures figures = {.elapsed_ns = spread_of(elapsed),
                              .user_ns = spread_of(user),
                              .system_ns = spread_of(system),
                              .cpus_utilized = NAN,
                              .ghz = NAN,
                              .instructions_per_cycle = NAN};
    SLICE_EACH (run, runs, count)
        figures.resident_bytes = MAX(figures.resident_bytes, run->resident_bytes);
    for (size_t i = 0; i < result->events.count; i++)
        figures.events[i] = count_event(&result->events.items[i], i, runs, count);
    for (size_t i = 0; i < result->events.count; i++)
        if (!figures.events[i].reason)
            relate(result, &figures, i);
    return figures;
}

struct figures stat_figures(const struct stat_result *result)
{
    return figures_of_runs(result, result->runs.items, result->runs.count);
}

struct figures stat_figures_of(const struct stat_result *result, const struct reading *readings,
                               double elapsed_ns)
{
    struct tally tally = {.elapsed_ns = elapsed_ns, .user_ns = NAN, .system_ns = NAN};
    memcpy(tally.readings, readings, result->events.count * sizeof *readings);
    return figures_of_runs(result, &tally, 1);
}

void stat_result_drop_threads(struct stat_result *result)
{
    ARRAY_EACH (thread, result->threads) {
        free(thread->name);
        free(thread->readings);
    }
    result->threads.count = 0;
}

void stat_result_free(struct stat_result *result)
{
    ARRAY_EACH (interval, result->intervals)
        free(interval->readings);
    stat_result_drop_threads(result);
    free(result->subject);
    free(result->events.items);
    free(result->runs.items);
    free(result->intervals.items);
    free(result->threads.items);
}
