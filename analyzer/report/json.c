// The JSON report, and its functions as CSV. Fields in seconds hold the view's time, whatever its metric is.
#include "analyzer/report/csv_writer.h"
#include "analyzer/report/locks_data.h"
#include "analyzer/report/report.h"
#include "analyzer/report/simulated.h"
#include "analyzer/view/loops.h"
#include "analyzer/view/tree.h"
#include "analyzer/view/waits.h"

#include <math.h>

static json *seconds_of(const struct view *view, const struct costs *costs, uint32_t id)
{
    return json_seconds(costs_amount(costs, view_time(view)->index, id));
}

// Each event's count, and null for those that were refused.
static json *events_of(const struct profile *profile, const struct costs *costs, uint32_t id)
{
    json *object = json_object_new_object();
    PROFILE_EACH_EVENT (event, profile)
        json_add(object, event->name, json_amount(round(costs_amount(costs, event->index, id))));
    ARRAY_EACH (refusal, profile->refusals)
        if (!profile_has_event(profile, refusal->name))
            json_add(object, refusal->name, NULL);
    return object;
}

static bool has_events(const struct profile *profile)
{
    return profile->metrics.count > METRIC_FIRST_EVENT || profile->refusals.count;
}

static json *margin(const struct metric *metric, const struct cost *part, bool is_estimate)
{
    return is_estimate || metric->whole.samples == 0 ? NULL : json_real(noise_margin_of_share(metric, part));
}

static json *spread(struct profile_spread spread, size_t ranks)
{
    json *object = json_object_new_object();
    json_add(object, "min", json_seconds(spread.min));
    json_add(object, "mean", json_seconds(spread.sum / (double)ranks));
    json_add(object, "max", json_seconds(spread.max));
    json_add(object, "max_rank", json_count_if(spread.max > 0, spread.max_rank));
    return object;
}

static void add_function_times(const struct view *view, const struct view_row *row, json *object)
{
    const struct metric *time = view_time(view);
    struct cost own = costs_at(&view->costs.own, time->index, row->id);
    struct cost total = costs_at(&view->costs.total, time->index, row->id);
    bool is_unsampled = row->function->kind == PROFILE_UNSAMPLED;
    json_add(object, "self_seconds", json_seconds(own.amount));
    json_add(object, "system_seconds", json_seconds(costs_amount(&view->costs.own, METRIC_SYSTEM, row->id)));
    json_add(object, "total_seconds", json_seconds(total.amount));
    json_add(object, "self_percent", json_real(metric_percent(time, own.amount)));
    json_add(object, "total_percent", json_real(metric_percent(time, total.amount)));
    json_add(object, "self_margin", margin(time, &own, is_unsampled));
    json_add(object, "total_margin", margin(time, &total, is_unsampled || time->lacks_callers));
    if (view_has_ranks(view)) {
        struct profile_spreads spreads = profile_spreads_of(view->profile, time->index, row->id);
        json_add(object, "rank_self_seconds", spread(spreads.self, view->profile->rank_count));
        json_add(object, "rank_total_seconds", spread(spreads.total, view->profile->rank_count));
    }
}

static void add_function_amounts(const struct view *view, const struct view_row *row, json *object)
{
    bool is_unsampled = row->function->kind == PROFILE_UNSAMPLED;
    json_add(object, "self_amount", json_amount(row->own.amount));
    json_add(object, "total_amount", json_amount(row->total.amount));
    json_add(object, "self_amount_margin", margin(view->metric, &row->own, is_unsampled));
    json_add(object, "total_amount_margin",
             margin(view->metric, &row->total, is_unsampled || view_is_estimated(view)));
}

static void add_function_events(const struct view *view, const struct view_row *row, json *object)
{
    const struct profile *profile = view->profile;
    const struct costs *own = &view->costs.own, *total = &view->costs.total;
    json_add(object, "events", events_of(profile, own, row->id));
    json_add(object, "total_events", events_of(profile, total, row->id));
    if (misses_any_known(profile))
        json_add(object, "miss_percents", json_miss_rates(profile, misses_at(profile, own, row->id)));
    if (profile->cycles)
        json_add(object, "instructions_per_cycle", json_real(view_instructions_per_cycle(view, row)));
    if (!profile->waiting)
        return;
    double wall_ns = profile->metrics.items[METRIC_WALL].whole.amount;
    json_add(object, "self_wait_seconds", json_seconds(costs_amount(own, profile->waiting->index, row->id)));
    json_add(object, "total_wait_seconds",
             json_seconds(costs_amount(total, profile->waiting->index, row->id)));
    json_add(object, "self_wall_percent", json_real(100 * costs_amount(own, METRIC_WALL, row->id) / wall_ns));
    json_add(object, "total_wall_percent",
             json_real(100 * costs_amount(total, METRIC_WALL, row->id) / wall_ns));
}

static json *function_at(const struct view *view, size_t index)
{
    const struct profile *profile = view->profile;
    const struct view_row *row = &view->rows.items[index];
    const struct profile_function *function = row->function;
    json *object = json_object_new_object();
    json_add(object, "id", json_count_if(true, row->id));
    json_add(object, "symbol", json_text(function->symbol));
    json_add(object, "name", json_text(function->name));
    json_add(object, "label", json_text(profile_label(function)));
    json_add(object, "folded_with", json_text(function->folded_with));
    json_add(object, "module",
             function->module == PROFILE_NONE ? NULL
                                              : json_text(profile->modules.items[function->module].path));
    json_add(object, "file", json_text(function->file));
    json_add(object, "line", json_count_if(function->line, function->line));
    json_add(object, "library", json_object_new_boolean(function->is_library));
    json_add(object, "calls", json_count_if(function->counted, function->calls));
    json_add(object, "calls_exact", json_object_new_boolean(function->calls_exact));
    json_add(object, "total_cut_short", json_object_new_boolean(function->is_cut_short));
    add_function_times(view, row, object);
    if (metric_is_event(view->metric))
        add_function_amounts(view, row, object);
    if (has_events(profile))
        add_function_events(view, row, object);
    return object;
}

static json *arc_at(const struct view *view, size_t index)
{
    const struct view_arc *arc = &view->arcs.items[index];
    const struct view_row *caller = &view->rows.items[arc->caller], *callee = &view->rows.items[arc->callee];
    bool is_inside_cycle = caller == callee || (caller->cycle && caller->cycle == callee->cycle);
    json *object = json_object_new_object();
    json_add(object, "caller_id", json_count_if(true, caller->id));
    json_add(object, "caller", json_text(caller->function->name));
    json_add(object, "callee_id", json_count_if(true, callee->id));
    json_add(object, "callee", json_text(callee->function->name));
    json_add(object, "calls", json_count_if(arc->counted, arc->calls));
    json_add(object, "seconds",
             view_time(view)->lacks_callers && is_inside_cycle
                 ? NULL
                 : seconds_of(view, &view->costs.arc_total, arc->id));
    if (metric_is_event(view->metric))
        json_add(object, "amount",
                 view_is_estimated(view) && is_inside_cycle ? NULL : json_amount(arc->total));
    return object;
}

static json *line_at(const struct view *view, size_t index)
{
    const struct view_line *line = &view->lines.items[index];
    json *object = json_object_new_object();
    json_add(object, "function_id", json_count_if(true, view->rows.items[line->row].id));
    json_add(object, "file", json_text(line->file));
    json_add(object, "line", json_count_if(true, line->line));
    json_add(object, "self_seconds", seconds_of(view, &view->costs.lines, line->id));
    if (has_events(view->profile))
        json_add(object, "events", events_of(view->profile, &view->costs.lines, line->id));
    if (misses_any_known(view->profile))
        json_add(object, "miss_percents",
                 json_miss_rates(view->profile, misses_at(view->profile, &view->costs.lines, line->id)));
    const struct profile_line *counted = view_counted_line(view, line);
    if (counted)
        json_add(object, "executions", json_count_if(true, counted->executions));
    return object;
}

// The innermost frames, from the node outwards.
static json *stack_of(const struct profile *profile, uint32_t node)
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

static json *ending(const struct profile *profile, const struct profile_process *process)
{
    static const char *const kinds[] = {"running", "exit", "signal", "exec", "mcleanup", "detached", "ended"};
    bool by_signal = process->ending == GMON_SIGNALLED;
    json *object = json_object_new_object();
    json_add(object, "kind", json_text(kinds[process->ending]));
    json_add(object, "status", json_count_if(process->ending == GMON_EXITED, process->ending_code));
    json_add(object, "signal", by_signal ? json_text(word_signal(process->ending_code).text) : NULL);
    json_add(object, "stack",
             by_signal && process->ending_node ? stack_of(profile, process->ending_node) : NULL);
    return object;
}

static void add_times(json *object, double cpu_ns, double elapsed_ns)
{
    json_add(object, "cpu_seconds", json_seconds(cpu_ns));
    json_add(object, "elapsed_seconds", json_seconds(elapsed_ns));
    json_add(object, "utilisation", elapsed_ns > 0 ? json_real(cpu_ns / elapsed_ns) : NULL);
}

static json *process_at(const struct view *view, size_t index)
{
    const struct profile_process *process = &view->profile->processes.items[index];
    json *object = json_object_new_object();
    json_add(object, "pid", json_count_if(true, process->pid));
    json_add(object, "run", json_count_if(true, process->run));
    json_add(object, "rank", json_count_if(process->rank >= 0, process->rank));
    json_add(object, "host", json_text(process->host));
    json_add(object, "command", json_text(process->command));
    json_add(object, "threads", json_count_if(true, process->thread_count));
    add_times(object, process->cpu_ns, process->elapsed_ns);
    json_add(object, "simulated", json_object_new_boolean(process->is_simulated));
    json_add(object, "runtime_memory_bytes", json_count_if(true, process->memory_bytes));
    json_add(object, "peak_resident_bytes", json_count_if(process->resident_bytes, process->resident_bytes));
    json_add(object, "ending", ending(view->profile, process));
    return object;
}

static json *run_at(const struct view *view, size_t index)
{
    json *object = json_object_new_object();
    add_times(object, view->profile->runs.items[index].cpu_ns, view->profile->runs.items[index].elapsed_ns);
    return object;
}

static json *thread_at(const struct view *view, size_t index)
{
    const struct profile_thread *thread = &view->profile->threads.items[index];
    json *object = json_object_new_object();
    json_add(object, "pid", json_count_if(true, view->profile->processes.items[thread->process].pid));
    json_add(object, "tid", json_count_if(thread->tid, thread->tid));
    json_add(object, "count", json_count_if(true, thread->count));
    json_add(object, "name", json_text(thread->name));
    json_add(object, "start_routine", json_text(thread->start_routine));
    add_times(object, thread->cpu_ns, thread->elapsed_ns);
    return object;
}

// `reason` is NULL unless it was refused.
static json *event_entry(const struct metric *event, const char *reason)
{
    double running =
        event->running_ns < event->enabled_ns ? 100 * event->running_ns / event->enabled_ns : 100;
    json *object = json_metric(event);
    json_add(object, "count", reason ? NULL : json_amount(round(event->whole.amount)));
    json_add(object, "samples", json_count_if(!reason && !metric_is_exact(event), event->samples));
    json_add(object, "runs", json_count_if(true, event->runs));
    json_add(object, "estimated", json_object_new_boolean(event->lacks_callers));
    json_add(object, "running_percent", reason ? NULL : json_real(running));
    json_add(object, "reason", json_text(reason));
    return object;
}

static json *list_events(const struct profile *profile)
{
    json *list = json_object_new_array();
    PROFILE_EACH_EVENT (event, profile)
        json_object_array_add(list, event_entry(event, NULL));
    ARRAY_EACH (refusal, profile->refusals) {
        struct metric refused = metric_named(refusal->name);
        if (!profile_has_event(profile, refusal->name))
            json_object_array_add(list, event_entry(&refused, refusal->reason));
    }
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
        json_add(object, "cpu_seconds", json_seconds(costs_amount(&view->costs.total, METRIC_CPU, row->id)));
        json_add(object, "elapsed_seconds", region->elapsed_ns > 0 ? json_seconds(region->elapsed_ns) : NULL);
        json_object_array_add(list, object);
    }
    return list;
}

static void put_waits(const struct view *view, FILE *out)
{
    const struct profile *profile = view->profile;
    struct view_waits waits = view_waits(view);
    json_put_field("wait_seconds", json_seconds(profile->waiting->whole.amount), out);
    json_begin_list("waits", out);
    ARRAY_EACH (wait, waits.waits) {
        const struct profile_thread *thread = &profile->threads.items[wait->thread];
        const struct view_thread_time *time = &waits.threads[wait->thread];
        json *object = json_object_new_object();
        json_add(object, "pid", json_count_if(true, profile->processes.items[thread->process].pid));
        json_add(object, "tid", json_count_if(thread->tid, thread->tid));
        json_add(object, "seconds", json_seconds(wait->ns));
        json_add(object, "thread_percent", json_real(100 * wait->ns / (time->cpu_ns + time->waiting_ns)));
        json_add(object, "stack", stack_of(profile, wait->node));
        json_put_item((size_t)(wait - waits.waits.items), object, out);
    }
    json_end_list(waits.waits.count, out);
    view_waits_free(&waits);
}

static void put_loops(const struct view *view, FILE *out)
{
    view_loop_list loops = view_loops(view);
    json_begin_list("loops", out);
    ARRAY_EACH (entry, loops) {
        const struct profile_loop *loop = entry->loop;
        AUTO_FREE char *remarks = loop_remarks(loop);
        json *object = json_object_new_object();
        json_add(object, "function", json_text(view->profile->functions.items[loop->function].name));
        json_add(object, "file", json_text(loop->file));
        json_add(object, "line", json_count_if(loop->line, loop->line));
        json_add(object, "address", json_count_if(true, loop->address));
        json_add(object, "self_percent", json_real(view_share(view, &entry->own)));
        json_add(object, "total_percent", json_real(view_share(view, &entry->total)));
        json_add(object, "self_seconds", json_seconds(entry->own_ns));
        json_add(object, "total_seconds", json_seconds(entry->total_ns));
        json_add(object, "vector_bits", json_count_if(true, loop->vector_bits));
        json_add(object, "remarks", json_text(remarks));
        json_add(object, "entries", json_count_if(entry->is_counted, loop->entries));
        json_add(object, "iterations", json_count_if(entry->is_counted, loop->trips));
        json_add(object, "flops", entry->is_counted ? json_amount(loop->flops) : NULL);
        json_add(object, "seconds_per_iteration", json_real(entry->trip_ns / 1e9));
        json_add(object, "gflops", json_real(entry->flops_per_ns));
        json_put_item((size_t)(entry - loops.items), object, out);
    }
    json_end_list(loops.count, out);
    free(loops.items);
}

static void put_list(const struct view *view, const char *key, size_t count,
                     json *(*item_at)(const struct view *, size_t), FILE *out)
{
    json_begin_list(key, out);
    for (size_t i = 0; i < count; i++)
        json_put_item(i, item_at(view, i), out);
    json_end_list(count, out);
}

static void put_tree(const struct view *view, const char *key, bool inverted, FILE *out)
{
    struct view_tree tree = view_tree_create(view, (struct view_tree_options){.inverted = inverted});
    json_begin_list(key, out);
    for (size_t i = 1; i < tree.nodes.count; i++) {
        const struct view_node *node = &tree.nodes.items[i];
        json *object = json_object_new_object();
        json_add(object, "parent", json_count_if(node->parent, node->parent - 1));
        json_add(object, "function_id", json_count_if(true, view->rows.items[node->row].id));
        json_add(object, "name", json_text(node->function->name));
        json_add(object, "label", json_text(profile_label(node->function)));
        json_add(object, "calls", json_count_if(node->calls_known, node->calls));
        json_add(object, "self_seconds", seconds_of(view, &tree.own, node->id));
        json_add(object, "total_seconds", seconds_of(view, &tree.total, node->id));
        if (metric_is_event(view->metric)) {
            json_add(object, "self_amount", json_amount(node->own.amount));
            json_add(object, "total_amount", json_amount(node->total.amount));
        }
        json_put_item(i - 1, object, out);
    }
    json_end_list(tree.nodes.count - 1, out);
    view_tree_free(&tree);
}

void report_json(const struct view *view, struct report_options options, FILE *out)
{
    const struct profile *profile = view->profile;
    const struct profile_module *program = profile_program(profile);
    bool is_measured = !profile->estimated;
    json_begin(out);
    json_put_field("program", json_text(program->path), out);
    json_put_field("compiler", json_text(program->compiler), out);
    json_put_field("clock", json_text(profile_clock_name(profile)), out);
    json_put_field("estimated", json_object_new_boolean(view_is_estimated(view)), out);
    json_put_field("samples", json_count_if(true, profile->samples), out);
    json_put_field("cpu_seconds", json_seconds(profile->cpu_ns), out);
    json_put_field("overhead_seconds", json_seconds(profile->overhead_ns), out);
    json_put_field("selected_percent", json_real(view->selected_percent), out);
    json_put_field("elapsed_seconds", is_measured ? json_seconds(profile->elapsed_ns) : NULL, out);
    uint64_t resident_bytes = profile_resident_bytes(profile);
    json_put_field("peak_resident_bytes", json_count_if(resident_bytes, resident_bytes), out);
    json_put_field("ranks", json_count_if(profile->rank_count, profile->rank_count), out);
    json_put_field("ending",
                   is_measured ? ending(profile, &profile->processes.items[profile->main_process]) : NULL,
                   out);
    AUTO_RESULT result = result_of_view(view);
    json_put_field("headline", json_text(result.headline), out);
    json_put_field("notes", JSON_TEXTS(result.notes), out);
    json_put_field("warnings", JSON_TEXTS(result.warnings), out);
    json_put_field("ranked_by", json_text(view->metric->name), out);
    json_put_field("lost_samples", json_count_if(true, profile->lost_samples), out);
    json_put_field("throttles", json_count_if(true, profile->throttles), out);
    json_put_field("events", list_events(profile), out);
    json_put_field("simulation", json_simulation(&profile->simulation), out);
    json_put_field("regions", list_regions(view), out);
    if (profile->waiting)
        put_waits(view, out);
    if (profile->waiting && !view_groups(&view->options.narrowing))
        json_put_locks(profile, out);
    put_list(view, "functions", view->rows.count, function_at, out);
    put_list(view, "arcs", view->arcs.count, arc_at, out);
    put_list(view, "lines", view->lines.count, line_at, out);
    put_list(view, "runs", is_measured ? profile->runs.count : 0, run_at, out);
    put_list(view, "processes", profile->processes.count, process_at, out);
    put_list(view, "threads", profile->threads.count, thread_at, out);
    if (options.loops)
        put_loops(view, out);
    if (options.top_down)
        put_tree(view, "top_down", false, out);
    if (options.bottom_up)
        put_tree(view, "bottom_up", true, out);
    json_end(out);
}

// Unlike JSON, CSV gives events that are times in seconds.
static json *with_event_cells(const struct view *view, size_t index)
{
    json *object = function_at(view, index), *cells = json_object_new_array();
    uint32_t id = view->rows.items[index].id;
    PROFILE_EACH_EVENT (event, view->profile) {
        double scale = event->unit == METRIC_NS ? 1e9 : 1;
        json_object_array_add(cells, json_amount(costs_amount(&view->costs.own, event->index, id) / scale));
        json_object_array_add(cells, json_amount(costs_amount(&view->costs.total, event->index, id) / scale));
    }
    json_add(object, "cells", cells);
    return object;
}

void report_csv(const struct view *view, FILE *out)
{
    struct csv_layout layout = {0};
    csv_layout_add_keys(
        &layout, "", "",
        "name,calls,calls_exact,self_seconds,self_percent,self_margin,total_seconds,total_percent,"
        "total_margin,system_seconds,file,line,module,symbol,library");
    size_t cell = 0;
    PROFILE_EACH_EVENT (event, view->profile) {
        csv_layout_add(&layout, concat("self_", event->name, NULL), xasprintf("/cells/%zu", cell++));
        csv_layout_add(&layout, concat("total_", event->name, NULL), xasprintf("/cells/%zu", cell++));
    }
    csv_layout_add_keys(&layout, "", "", "label,folded_with,total_cut_short");
    csv_put_headings(&layout, out);
    for (size_t i = 0; i < view->rows.count; i++)
        csv_put_row(&layout, with_event_cells(view, i), out);
    csv_layout_free(&layout);
}
