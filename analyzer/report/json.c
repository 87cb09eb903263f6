// The JSON report.
#include "analyzer/report/events.h"
#include "analyzer/report/json_writer.h"
#include "analyzer/report/report.h"
#include "analyzer/report/words.h"
#include "analyzer/view/tree.h"

static json *margin(const struct view *view, const struct profile_cost *part, bool is_estimate)
{
    return is_estimate || view->whole.samples == 0 ? NULL : json_real(view_margin(view, part));
}

static json *spread(const struct profile_spread *spread, size_t ranks)
{
    json *object = json_object_new_object();
    json_add(object, "min", json_seconds(spread->min_ns));
    json_add(object, "mean", json_seconds(spread->sum_ns / (double)ranks));
    json_add(object, "max", json_seconds(spread->max_ns));
    json_add(object, "max_rank", json_count_if(spread->max_ns > 0, spread->max_rank));
    return object;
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
    json_add(object, "module",
             function->module == PROFILE_NONE ? NULL
                                              : json_text(profile->modules.items[function->module].path));
    json_add(object, "file", json_text(function->file));
    json_add(object, "line", json_count_if(function->line, function->line));
    json_add(object, "library", json_object_new_boolean(function->is_library));
    json_add(object, "calls", json_count_if(function->counted, function->calls));
    json_add(object, "calls_exact", json_object_new_boolean(function->calls_exact));
    json_add(object, "self_seconds", json_seconds(row->own.ns));
    json_add(object, "system_seconds", json_seconds(row->own.system_ns));
    json_add(object, "total_seconds", json_seconds(row->total.ns));
    json_add(object, "self_percent", json_real(view_percent(view, row->own.ns)));
    json_add(object, "total_percent", json_real(view_percent(view, row->total.ns)));
    bool is_unsampled = function->kind == PROFILE_UNSAMPLED;
    json_add(object, "self_margin", margin(view, &row->own, is_unsampled));
    json_add(object, "total_margin", margin(view, &row->total, is_unsampled || profile->estimated));
    events_json_add_to_function(view, row, object);
    if (profile->rank_count > 1 && !view->derived) {
        json_add(object, "rank_self_seconds", spread(&function->rank_self, profile->rank_count));
        json_add(object, "rank_total_seconds", spread(&function->rank_total, profile->rank_count));
    }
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
             view->profile->estimated && is_inside_cycle ? NULL : json_seconds(arc->total_ns));
    return object;
}

static json *line_at(const struct view *view, size_t index)
{
    const struct view_line *line = &view->lines.items[index];
    json *object = json_object_new_object();
    json_add(object, "function_id", json_count_if(true, view->rows.items[line->row].id));
    json_add(object, "file", json_text(line->file));
    json_add(object, "line", json_count_if(true, line->line));
    json_add(object, "self_seconds", json_seconds(line->own.ns));
    return object;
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
             by_signal && process->ending_node ? events_json_stack(profile, process->ending_node) : NULL);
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
    json_add(object, "runtime_memory_bytes", json_count_if(true, process->memory_bytes));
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

static json *warning_at(const struct view *view, size_t index)
{
    return json_text(view->profile->warnings.items[index]);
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
        json_add(object, "calls", json_count_if(node->calls_known, node->calls));
        json_add(object, "self_seconds", json_seconds(node->own.ns));
        json_add(object, "total_seconds", json_seconds(node->total.ns));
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
    json_put_field("clock", json_text(word_clock(profile)), out);
    json_put_field("estimated", json_object_new_boolean(profile->estimated), out);
    json_put_field("samples", json_count_if(true, profile->samples), out);
    json_put_field("cpu_seconds", json_seconds(profile->cpu_ns), out);
    json_put_field("overhead_seconds", json_seconds(profile->overhead_ns), out);
    json_put_field("selected_percent", json_real(view->selected_percent), out);
    json_put_field("elapsed_seconds", is_measured ? json_seconds(profile->elapsed_ns) : NULL, out);
    json_put_field("ranks", json_count_if(profile->rank_count, profile->rank_count), out);
    json_put_field("ending",
                   is_measured ? ending(profile, &profile->processes.items[profile->main_process]) : NULL,
                   out);
    put_list(view, "warnings", profile->warnings.count, warning_at, out);
    events_json_put_fields(view, out);
    put_list(view, "functions", view->rows.count, function_at, out);
    put_list(view, "arcs", view->arcs.count, arc_at, out);
    put_list(view, "lines", view->lines.count, line_at, out);
    put_list(view, "runs", is_measured ? profile->runs.count : 0, run_at, out);
    put_list(view, "processes", profile->processes.count, process_at, out);
    put_list(view, "threads", profile->threads.count, thread_at, out);
    if (options.top_down)
        put_tree(view, "top_down", false, out);
    if (options.bottom_up)
        put_tree(view, "bottom_up", true, out);
    json_end(out);
}
