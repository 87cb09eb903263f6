#include "analyzer/profile/events.h"
#include "base/event.h"

#include <inttypes.h>
#include <linux/perf_event.h>

static bool asks_for_wall(const struct profile_request *request)
{
    return request->event && strcmp(request->event, "wall") == 0;
}

static bool parse(const char *name, struct event *event)
{
    return event_parse(name, strlen(name), event);
}

static struct profile_event *column_for(struct builder *builder, const struct gmon_event *event)
{
    struct profile *profile = builder->profile;
    bool is_waiting = event->flags & (GMON_EVENT_WAITING | GMON_EVENT_QUEUED);
    const char *name = builder_text(builder, is_waiting ? "waiting" : event->name);
    for (size_t i = 0; i < profile->event_count; i++)
        if (profile->events[i].name == name)
            return &profile->events[i];
    if (profile->event_count == PROFILE_EVENT_LIMIT) {
        builder->too_many_events = true;
        return NULL;
    }
    struct event known;
    struct profile_event *column = &profile->events[profile->event_count];
    *column = (struct profile_event){.name = name,
                                     .slot = profile->event_count++,
                                     .is_time = is_waiting || (parse(name, &known) && event_is_clock(&known)),
                                     .is_clock = event->flags & GMON_EVENT_CLOCK};
    if (is_waiting)
        profile->waiting = column;
    return column;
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
    for (size_t i = 0; i < process->event_count; i++) {
        const struct gmon_event *event = &process->events[i];
        profile->lost_samples = profile_count_sum(profile->lost_samples, event->lost_samples);
        profile->throttles = profile_count_sum(profile->throttles, event->throttles);
        if (*event->refusal) {
            add_refusal(builder, event);
        } else if (!(event->flags & GMON_EVENT_UNASKED) &&
                   (builder->events[i] = column_for(builder, event))) {
            builder->events[i]->enabled_ns += (double)event->enabled_ns;
            builder->events[i]->running_ns += (double)event->running_ns;
        }
    }
}

struct profile_cost events_cost_of_time(struct builder *builder, struct profile_cost cost)
{
    for (size_t i = 0; i < builder->profile->event_count; i++) {
        struct profile_event *event = &builder->profile->events[i];
        if (event->is_clock) {
            event->total += cost.events[i] = cost.ns;
            event->samples = profile_count_sum(event->samples, (uint64_t)MIN(cost.samples, 1e18));
        }
    }
    return cost;
}

struct profile_cost events_cost_of_count(struct builder *builder, const struct gmon_count *count)
{
    const struct gmon_event *recorded = &builder->process->events[count->event];
    struct profile_event *event = builder->events[count->event];
    double amount = (double)count->count;
    if (recorded->running_ns && recorded->running_ns < recorded->enabled_ns)
        amount *= (double)recorded->enabled_ns / (double)recorded->running_ns;
    event->total += amount;
    event->samples = profile_count_sum(event->samples, count->samples);

    struct profile_cost cost = {0};
    cost.events[event->slot] = amount;
    if (event == builder->profile->waiting && asks_for_wall(builder->request)) {
        cost.ns = amount;
        cost.samples = (double)count->samples;
        cost.square_ns = count->samples ? amount * amount / cost.samples : 0;
    }
    return cost;
}

// A ratio means something only if both events were counted in the same modes.
static void find_cycles_and_instructions(struct profile *profile)
{
    for (size_t i = 0; i < profile->event_count; i++)
        for (size_t j = 0; j < profile->event_count; j++) {
            struct event cycles, instructions;
            if (parse(profile->events[i].name, &cycles) && parse(profile->events[j].name, &instructions) &&
                event_is(&cycles, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES) &&
                event_is(&instructions, PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS) &&
                cycles.mode == instructions.mode) {
                profile->cycles = &profile->events[i];
                profile->instructions = &profile->events[j];
                return;
            }
        }
}

// An alias will do, and so will a name without the modifier that was recorded.
static bool is_called(const char *recorded, const char *wanted)
{
    struct event a, b;
    return strcmp(recorded, wanted) == 0 ||
           (parse(recorded, &a) && parse(wanted, &b) && event_is(&a, b.type, b.config) &&
            (b.mode == EVENT_MODE_ANY || b.mode == a.mode));
}

static bool explain_missing_event(const struct builder *builder, const char *name, struct error *err)
{
    const struct profile *profile = builder->profile;
    const char *path = builder->request->paths[0];
    ARRAY_EACH (refusal, profile->refusals)
        if (is_called(refusal->name, name))
            return error_set(err, "%s has no %s: %s", path, name, refusal->reason);
    if (strcmp(name, "waiting") == 0)
        return error_set(err, "%s has no waiting time\nRecord it with: hprof run --wall ./PROGRAM", path);
    AUTO_FREE char *present = xstrdup("");
    for (size_t i = 0; i < profile->event_count; i++)
        present = reconcat(present, present, i ? ", " : "; it has ", profile->events[i].name, NULL);
    struct event known;
    if (!parse(name, &known))
        return error_usage(err, "there is no event \"%s\"%s\nhprof list shows the names.", name, present);
    return error_set(err, "%s has no %s%s\nRecord it with: hprof run -e %s ./PROGRAM", path, name, present,
                     name);
}

static bool choose_ranking(struct builder *builder, struct error *err)
{
    struct profile *profile = builder->profile;
    const char *name = builder->request->event;
    profile->is_wall = asks_for_wall(builder->request);
    if (profile->is_wall)
        return profile->waiting || explain_missing_event(builder, "waiting", err);
    for (size_t i = 0; name && i < profile->event_count; i++)
        if (strcmp(profile->events[i].name, name) == 0 ||
            (!profile->ranking && is_called(profile->events[i].name, name)))
            profile->ranking = &profile->events[i];
    // Every profile has CPU time.
    struct event known;
    return !name || profile->ranking || (parse(name, &known) && event_is_clock(&known)) ||
           explain_missing_event(builder, name, err);
}

static bool has_column(const struct profile *profile, const char *name)
{
    for (size_t i = 0; i < profile->event_count; i++)
        if (profile->events[i].name == name)
            return true;
    return false;
}

static void warn(struct builder *builder)
{
    const struct profile *profile = builder->profile;
    ARRAY_EACH (refusal, profile->refusals)
        builder_warn(builder, "%s was not recorded%s: %s.",
                     strcmp(refusal->name, "waiting") == 0 ? "Waiting time" : refusal->name,
                     has_column(profile, refusal->name) ? " in every process" : "", refusal->reason);
    for (const struct profile_event *event = profile->events; event < profile->events + profile->event_count;
         event++)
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
    if (builder->too_many_events)
        builder_warn(builder, "Only the first %d events are shown. Report on fewer files at once.",
                     PROFILE_EVENT_LIMIT);
}

bool events_finish(struct builder *builder, struct error *err)
{
    find_cycles_and_instructions(builder->profile);
    warn(builder);
    builder->profile->lost_samples = profile_count_sum(builder->profile->lost_samples, builder->lost_samples);
    return choose_ranking(builder, err);
}
