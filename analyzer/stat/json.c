#include "analyzer/report/simulated.h"
#include "analyzer/stat/print.h"

#include <math.h>
#include <sys/wait.h>

static json *event_of(const struct stat_event *event, const struct figure *figure)
{
    json *object = json_object_new_object();
    json_add(object, "name", json_text(event->event.name));
    json_add(object, "count",
             figure->reason ? NULL : json_count_if(true, (uint64_t)round(figure->count.mean)));
    json_add(object, "reason", json_text(figure->reason));
    json_add(object, "unit", json_text(event_is_clock(&event->event) ? "ns" : NULL));
    json_add(object, "ratio", figure->ratio_unit ? json_real(figure->ratio) : NULL);
    json_add(object, "ratio_unit", json_text(figure->ratio_unit));
    json_add(object, "scaled", json_object_new_boolean(!figure->reason && figure->coverage < 1));
    json_add(object, "counted_percent", figure->reason ? NULL : json_real(100 * figure->coverage));
    return object;
}

static json *events_of(const struct stat_result *result, const struct reading *readings, double elapsed_ns)
{
    struct figures figures = stat_figures_of(result, readings, elapsed_ns);
    json *events = json_object_new_array();
    for (size_t i = 0; i < result->events.count; i++)
        json_object_array_add(events, event_of(&result->events.items[i], &figures.events[i]));
    return events;
}

static json *summary_of(const struct stat_result *result, const struct figures *figures, size_t index)
{
    const struct stat_event *event = &result->events.items[index];
    const struct figure *figure = &figures->events[index];
    json *object = event_of(event, figure);
    json_add(object, "deviation", json_real(figure->count.deviation));
    json_add(object, "source", json_text(stat_source_name(event, figure)));
    json_add(object, "user_only", json_object_new_boolean(event->is_user_only));
    if (result->kind_count && event_is_hardware(&event->event) && !figure->reason) {
        json *kinds = json_object_new_object();
        for (size_t kind = 0; kind < result->kind_count; kind++)
            json_add(kinds, result->kinds[kind].name, json_real(figure->by_kind[kind]));
        json_add(object, "core_kinds", kinds);
    }
    return object;
}

static json *part_of(const struct stat_result *result, const struct reading *readings, double elapsed_ns)
{
    json *object = json_object_new_object();
    json_add(object, "elapsed_seconds", json_seconds(elapsed_ns));
    json_add(object, "events", events_of(result, readings, elapsed_ns));
    return object;
}

static void put_parts(const struct stat_result *result, double elapsed_ns, FILE *out)
{
    json_begin_list("runs", out);
    for (size_t i = 0; i < result->runs.count; i++)
        json_put_item(i, part_of(result, result->runs.items[i].readings, result->runs.items[i].elapsed_ns),
                      out);
    json_end_list(result->runs.count, out);

    json_begin_list("intervals", out);
    for (size_t i = 0; i < result->intervals.count; i++) {
        const struct stat_interval *interval = &result->intervals.items[i];
        json *object = part_of(result, interval->readings, interval->elapsed_ns);
        json_add(object, "end_seconds", json_seconds(interval->end_ns));
        json_put_item(i, object, out);
    }
    json_end_list(result->intervals.count, out);

    json_begin_list("threads", out);
    for (size_t i = 0; i < result->threads.count; i++) {
        const struct stat_thread *thread = &result->threads.items[i];
        json *object = json_object_new_object();
        json_add(object, "pid", json_object_new_int(thread->pid));
        json_add(object, "tid", json_object_new_int(thread->tid));
        json_add(object, "name", json_text(thread->name));
        json_add(object, "found_late", json_object_new_boolean(thread->is_late));
        json_add(object, "events", events_of(result, thread->readings, elapsed_ns));
        json_put_item(i, object, out);
    }
    json_end_list(result->threads.count, out);
}

void stat_print_json(const struct stat_result *result, FILE *out)
{
    struct figures figures = stat_figures(result);
    json_begin(out);
    json_put_field("subject", json_text(result->subject), out);
    json_put_field("exit_status", json_count_if(WIFEXITED(result->status), WEXITSTATUS(result->status)), out);
    json_put_field("signal", json_count_if(WIFSIGNALED(result->status), WTERMSIG(result->status)), out);
    json_put_field("elapsed_seconds", json_seconds(figures.elapsed_ns.mean), out);
    json_put_field("elapsed_deviation_seconds", json_seconds(figures.elapsed_ns.deviation), out);
    json_put_field("user_seconds", json_seconds(figures.user_ns.mean), out);
    json_put_field("system_seconds", json_seconds(figures.system_ns.mean), out);
    json_put_field("peak_resident_bytes", json_count_if(figures.resident_bytes, figures.resident_bytes), out);
    json_put_field("cpus_utilized", json_real(figures.cpus_utilized), out);
    json_put_field("ghz", json_real(figures.ghz), out);
    json_put_field("instructions_per_cycle", json_real(figures.instructions_per_cycle), out);
    json_put_field("simulation", json_simulation(&result->simulation), out);
    json_begin_list("events", out);
    for (size_t i = 0; i < result->events.count; i++)
        json_put_item(i, summary_of(result, &figures, i), out);
    json_end_list(result->events.count, out);
    put_parts(result, figures.elapsed_ns.mean, out);
    json_end(out);
}
