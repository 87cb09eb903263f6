#include "analyzer/profile/events.h"
#include "analyzer/profile/heap.h"
#include "base/event.h"

#include <inttypes.h>
#include <linux/perf_event.h>

static bool parse(const char *name, struct event *event)
{
    return event_parse(name, strlen(name), event);
}

static struct metric describe(const struct gmon_event *event)
{
    bool is_waiting = event->flags & (GMON_EVENT_WAITING | GMON_EVENT_QUEUED);
    struct metric metric = metric_named(is_waiting ? "waiting" : event->name);
    metric.source = event->flags & GMON_EVENT_SIMULATED ? METRIC_SIMULATED
                    : event->flags & GMON_EVENT_COUNTED ? METRIC_COUNTED
                                                        : METRIC_SAMPLED;
    metric.lacks_callers = event->flags & GMON_EVENT_NO_CALLERS;
    metric.sum_of = event->flags & GMON_EVENT_CLOCK ? 1U << METRIC_CPU : 0;
    return metric;
}

// An event cannot stand in for one of the metrics that every profile has.
static bool wants_column(const struct profile *profile, const struct gmon_event *event)
{
    for (int i = 0; i < METRIC_FIRST_EVENT; i++)
        if (strcmp(event->name, profile->metrics.items[i].name) == 0)
            return false;
    return !*event->refusal && !(event->flags & GMON_EVENT_UNASKED);
}

static void add_refusal(struct builder *builder, const struct gmon_event *event)
{
    struct profile *profile = builder->profile;
    struct profile_refusal refusal = {builder_text(builder, event->name),
                                      builder_text(builder, event->refusal)};
    uint32_t fresh = profile->refusals.count;
    if (pair_map_intern(&builder->refusals_seen, (uintptr_t)refusal.name, 0, fresh) == fresh)
        ARRAY_PUSH(profile->refusals, refusal);
}

static void add_notes(struct builder *builder)
{
    struct profile *profile = builder->profile;
    for (size_t i = 0; i < builder->process->note_count; i++) {
        const struct gmon_note *recorded = &builder->process->notes[i];
        struct profile_note note = {builder_text(builder, recorded->name),
                                    builder_text(builder, recorded->text)};
        uint32_t fresh = profile->notes.count;
        if (pair_map_intern(&builder->notes_seen, (uintptr_t)note.name, (uintptr_t)note.text, fresh) == fresh)
            ARRAY_PUSH(profile->notes, note);
    }
}

void events_add_process(struct builder *builder)
{
    struct profile *profile = builder->profile;
    const struct gmon_process *process = builder->process;
    profile->frequency = MAX(profile->frequency, process->frequency);
    add_notes(builder);
    AUTO_FREE double *wholes = xcalloc(process->event_count, sizeof *wholes);
    for (size_t i = 0; i < process->count_count; i++)
        wholes[process->counts[i].event] += (double)process->counts[i].count;
    for (size_t i = 0; i < process->event_count; i++) {
        const struct gmon_event checked = heap_check_event(builder, process->events[i]), *event = &checked;
        profile->lost_samples = profile_count_sum(profile->lost_samples, event->lost_samples);
        profile->throttles = profile_count_sum(profile->throttles, event->throttles);
        if (*event->refusal)
            add_refusal(builder, event);
        uint32_t metric = builder->metrics[i] =
            wants_column(profile, event) ? builder_metric(builder, describe(event), wholes[i]) : PROFILE_NONE;
        if (metric != PROFILE_NONE) {
            profile->metrics.items[metric].enabled_ns += (double)event->enabled_ns;
            profile->metrics.items[metric].running_ns += (double)event->running_ns;
        }
    }
}

struct cost events_cost_of_count(struct builder *builder, const struct gmon_count *count)
{
    const struct gmon_event *recorded = &builder->process->events[count->event];
    struct metric *metric = &builder->profile->metrics.items[builder->metrics[count->event]];
    double amount = (double)count->count;
    if (recorded->running_ns && recorded->running_ns < recorded->enabled_ns)
        amount *= (double)recorded->enabled_ns / (double)recorded->running_ns;
    uint64_t samples = metric_is_exact(metric) ? 0 : count->samples;
    metric->samples = profile_count_sum(metric->samples, samples);
    return cost_of_samples(amount, (double)samples);
}

// A ratio means something only if both events were counted in the same modes.
static void find_cycles_and_instructions(struct profile *profile)
{
    PROFILE_EACH_EVENT (first, profile)
        PROFILE_EACH_EVENT (second, profile) {
            struct event cycles, instructions;
            if (parse(first->name, &cycles) && parse(second->name, &instructions) &&
                event_is(&cycles, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES) &&
                event_is(&instructions, PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS) &&
                cycles.mode == instructions.mode) {
                profile->cycles = first;
                profile->instructions = second;
                return;
            }
        }
}

// The heap's metrics share one warning.
static const char *subject_of(const struct profile_refusal *refusal)
{
    struct metric metric = metric_named(refusal->name);
    return metric_is_heap(&metric)               ? "The heap"
           : strcmp(metric.name, "waiting") == 0 ? "Waiting time"
                                                 : refusal->name;
}

static void warn(struct builder *builder)
{
    const struct profile *profile = builder->profile;
    ARRAY_EACH (refusal, profile->refusals)
        builder_warn(
            builder, "%s was not recorded%s: %s.%s", subject_of(refusal),
            profile_has_event(profile, refusal->name) ? " in every process" : "", refusal->reason,
            metric_can_be_simulated(refusal->name) && !profile->simulation.simulator
                ? " To simulate instructions, caches and branches instead, use `hprof run --simulate`."
                : "");
    PROFILE_EACH_EVENT (event, profile)
        if (event->running_ns < 0.995 * event->enabled_ns)
            builder_warn(
                builder,
                "%s had a counter for %.0f%% of the time, and is scaled up. Ask for fewer events at once.",
                event->name, 100 * event->running_ns / event->enabled_ns);
    if (profile->throttles)
        builder_warn(builder,
                     "The kernel throttled sampling %" PRIu64
                     " time%s, so there are gaps between the samples. "
                     "Lower -F, or raise -c.",
                     profile->throttles, profile->throttles == 1 ? "" : "s");
    if (profile->lost_samples)
        builder_warn(builder, "%" PRIu64 " sample%s lost in a full buffer. Lower -F, or raise -c.",
                     profile->lost_samples, profile->lost_samples == 1 ? " was" : "s were");
}

void events_finish(struct builder *builder)
{
    find_cycles_and_instructions(builder->profile);
    warn(builder);
    builder->profile->lost_samples = profile_count_sum(builder->profile->lost_samples, builder->lost_samples);
}
