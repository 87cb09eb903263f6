#include "analyzer/report/events.h"
#include "analyzer/view/waits.h"

static json *whole_count(double count)
{
    return json_count_if(true, (uint64_t)MIN(count + 0.5, 1e19));
}

static bool has_column(const struct profile *profile, const char *name)
{
    for (size_t i = 0; i < profile->event_count; i++)
        if (profile->events[i].name == name)
            return true;
    return false;
}

static json *counts_of(const struct profile *profile, const struct profile_cost *cost)
{
    json *object = json_object_new_object();
    for (size_t i = 0; i < profile->event_count; i++)
        json_add(object, profile->events[i].name, whole_count(cost->events[i]));
    ARRAY_EACH (refusal, profile->refusals)
        if (!has_column(profile, refusal->name))
            json_add(object, refusal->name, NULL);
    return object;
}

static double wall_ns(const struct view *view, const struct profile_cost *cost)
{
    return view_cpu_ns(view, cost) + view_waiting_ns(view, cost);
}

void events_json_add_to_function(const struct view *view, const struct view_row *row, json *object)
{
    const struct profile *profile = view->profile;
    if (profile->event_count || profile->refusals.count) {
        json_add(object, "events", counts_of(profile, &row->own));
        json_add(object, "total_events", counts_of(profile, &row->total));
    }
    if (profile->cycles)
        json_add(object, "instructions_per_cycle", json_real(events_per_cycle(view, &row->own)));
    if (profile->waiting) {
        double whole_ns = wall_ns(view, &view->whole);
        json_add(object, "self_wait_seconds", json_seconds(view_waiting_ns(view, &row->own)));
        json_add(object, "total_wait_seconds", json_seconds(view_waiting_ns(view, &row->total)));
        json_add(object, "self_wall_percent", json_real(100 * wall_ns(view, &row->own) / whole_ns));
        json_add(object, "total_wall_percent", json_real(100 * wall_ns(view, &row->total) / whole_ns));
    }
}

static json *event_entry(const char *name, json *count, json *samples, json *running, const char *reason)
{
    json *object = json_object_new_object();
    json_add(object, "name", json_text(name));
    json_add(object, "count", count);
    json_add(object, "samples", samples);
    json_add(object, "running_percent", running);
    json_add(object, "reason", json_text(reason));
    return object;
}

static json *list_events(const struct view *view)
{
    const struct profile *profile = view->profile;
    json *list = json_object_new_array();
    for (const struct profile_event *event = profile->events; event < profile->events + profile->event_count;
         event++) {
        double running =
            event->running_ns < event->enabled_ns ? 100 * event->running_ns / event->enabled_ns : 100;
        json_object_array_add(list,
                              event_entry(event->name, whole_count(view->whole.events[event->slot]),
                                          json_count_if(true, event->samples), json_real(running), NULL));
    }
    ARRAY_EACH (refusal, profile->refusals)
        if (!has_column(profile, refusal->name))
            json_object_array_add(list, event_entry(refusal->name, NULL, NULL, NULL, refusal->reason));
    return list;
}

static json *list_regions(const struct view *view)
{
    json *list = json_object_new_array();
    ARRAY_EACH (region, view->profile->regions) {
        uint32_t index = view->row_of_function[region->function];
        if (index == PROFILE_NONE)
            continue;
        const struct view_row *row = &view->rows.items[index];
        json *object = json_object_new_object();
        json_add(object, "name", json_text(region->name));
        json_add(object, "function_id", json_count_if(true, row->id));
        json_add(object, "entries", json_count_if(row->function->counted, row->function->calls));
        json_add(object, "cpu_seconds", json_seconds(view_cpu_ns(view, &row->total)));
        json_add(object, "elapsed_seconds", region->elapsed_ns > 0 ? json_seconds(region->elapsed_ns) : NULL);
        json_object_array_add(list, object);
    }
    return list;
}

static void put_waits(const struct view *view, FILE *out)
{
    const struct profile *profile = view->profile;
    struct view_waits waits = view_waits(view);
    json_put_field("wait_seconds", json_seconds(view_waiting_ns(view, &view->whole)), out);
    json_begin_list("waits", out);
    ARRAY_EACH (wait, waits.waits) {
        const struct profile_thread *thread = &profile->threads.items[wait->thread];
        const struct view_thread_time *time = &waits.threads[wait->thread];
        json *object = json_object_new_object();
        json_add(object, "pid", json_count_if(true, profile->processes.items[thread->process].pid));
        json_add(object, "tid", json_count_if(thread->tid, thread->tid));
        json_add(object, "seconds", json_seconds(wait->ns));
        json_add(object, "thread_percent", json_real(100 * wait->ns / (time->cpu_ns + time->waiting_ns)));
        json_add(object, "stack", events_json_stack(profile, wait->node));
        json_put_item((size_t)(wait - waits.waits.items), object, out);
    }
    json_end_list(waits.waits.count, out);
    view_waits_free(&waits);
}

json *events_json_stack(const struct profile *profile, uint32_t node)
{
    enum { MOST_FRAMES = 64 };
    json *frames = json_object_new_array();
    for (; node && json_object_array_length(frames) < MOST_FRAMES; node = profile->nodes.items[node].parent) {
        const struct profile_node *frame = &profile->nodes.items[node];
        json *object = json_object_new_object();
        json_add(object, "name", json_text(profile->functions.items[frame->function].name));
        json_add(object, "file", json_text(frame->file));
        json_add(object, "line", json_count_if(frame->line, frame->line));
        json_object_array_add(frames, object);
    }
    return frames;
}

void events_json_put_fields(const struct view *view, FILE *out)
{
    const struct profile *profile = view->profile;
    json_put_field("ranked_by",
                   json_text(profile->is_wall   ? "wall"
                             : profile->ranking ? profile->ranking->name
                                                : "cpu"),
                   out);
    json_put_field("lost_samples", json_count_if(true, profile->lost_samples), out);
    json_put_field("throttles", json_count_if(true, profile->throttles), out);
    json_put_field("events", list_events(view), out);
    json_put_field("regions", list_regions(view), out);
    if (profile->waiting)
        put_waits(view, out);
}
