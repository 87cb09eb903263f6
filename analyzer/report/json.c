// The JSON report. json-c writes one row at a time, so that memory does not grow with the report.
#include "analyzer/report/report.h"
#include "analyzer/report/words.h"

#include <json-c/json.h>

typedef struct json_object json;

static void add(json *object, const char *key, json *value)
{
    json_object_object_add_ex(object, key, value,
                              JSON_C_OBJECT_ADD_KEY_IS_NEW | JSON_C_OBJECT_KEY_IS_CONSTANT);
}

static json *text(const char *value)
{
    return value ? json_object_new_string(value) : NULL;
}

static json *count_if(bool is_known, uint64_t value)
{
    return is_known ? json_object_new_uint64(value) : NULL;
}

// Twelve digits hold every nanosecond of a quarter of an hour, and hide the noise of binary fractions.
static json *real(double value)
{
    char digits[32] = "0.0";
    if (value != 0)
        snprintf(digits, sizeof digits, "%.12g", value);
    return json_object_new_double_s(value, digits);
}

static json *seconds(double ns)
{
    return real(ns / 1e9);
}

static json *margin(const struct view *view, const struct profile_cost *part, bool is_estimate)
{
    return is_estimate || view->whole.samples == 0 ? NULL : real(view_margin(view, part));
}

static json *spread(const struct profile_spread *spread, size_t ranks)
{
    json *object = json_object_new_object();
    add(object, "min", seconds(spread->min_ns));
    add(object, "mean", seconds(spread->sum_ns / (double)ranks));
    add(object, "max", seconds(spread->max_ns));
    add(object, "max_rank", count_if(spread->max_ns > 0, spread->max_rank));
    return object;
}

static json *function_at(const struct view *view, size_t index)
{
    const struct profile *profile = view->profile;
    const struct view_row *row = &view->rows.items[index];
    const struct profile_function *function = row->function;
    json *object = json_object_new_object();
    add(object, "id", count_if(true, row->id));
    add(object, "symbol", text(function->symbol));
    add(object, "name", text(function->name));
    add(object, "module",
        function->module == PROFILE_NONE ? NULL : text(profile->modules.items[function->module].path));
    add(object, "file", text(function->file));
    add(object, "line", count_if(function->line, function->line));
    add(object, "library", json_object_new_boolean(function->is_library));
    add(object, "calls", count_if(function->counted, function->calls));
    add(object, "calls_exact", json_object_new_boolean(function->calls_exact));
    add(object, "self_seconds", seconds(row->self.ns));
    add(object, "system_seconds", seconds(row->self.system_ns));
    add(object, "total_seconds", seconds(row->total.ns));
    add(object, "self_percent", real(view_percent(view, row->self.ns)));
    add(object, "total_percent", real(view_percent(view, row->total.ns)));
    bool is_unsampled = function->kind == PROFILE_UNSAMPLED;
    add(object, "self_margin", margin(view, &row->self, is_unsampled));
    add(object, "total_margin", margin(view, &row->total, is_unsampled || profile->estimated));
    if (profile->rank_count > 1) {
        add(object, "rank_self_seconds", spread(&function->rank_self, profile->rank_count));
        add(object, "rank_total_seconds", spread(&function->rank_total, profile->rank_count));
    }
    return object;
}

static json *arc_at(const struct view *view, size_t index)
{
    const struct view_arc *arc = &view->arcs.items[index];
    const struct view_row *caller = &view->rows.items[arc->caller], *callee = &view->rows.items[arc->callee];
    bool is_inside_cycle = caller == callee || (caller->cycle && caller->cycle == callee->cycle);
    json *object = json_object_new_object();
    add(object, "caller_id", count_if(true, caller->id));
    add(object, "caller", text(caller->function->name));
    add(object, "callee_id", count_if(true, callee->id));
    add(object, "callee", text(callee->function->name));
    add(object, "calls", count_if(arc->counted, arc->calls));
    add(object, "seconds", view->profile->estimated && is_inside_cycle ? NULL : seconds(arc->total_ns));
    return object;
}

static json *line_at(const struct view *view, size_t index)
{
    const struct view_line *line = &view->lines.items[index];
    json *object = json_object_new_object();
    add(object, "function_id", count_if(true, view->rows.items[line->row].id));
    add(object, "file", text(line->file));
    add(object, "line", count_if(true, line->line));
    add(object, "self_seconds", seconds(line->own.ns));
    return object;
}

static json *signal_stack(const struct profile *profile, uint32_t node)
{
    enum { MOST_FRAMES = 64 };
    json *frames = json_object_new_array();
    for (; node && json_object_array_length(frames) < MOST_FRAMES; node = profile->nodes.items[node].parent) {
        const struct profile_node *frame = &profile->nodes.items[node];
        json *object = json_object_new_object();
        add(object, "name", text(profile->functions.items[frame->function].name));
        add(object, "file", text(frame->file));
        add(object, "line", count_if(frame->line, frame->line));
        json_object_array_add(frames, object);
    }
    return frames;
}

static json *ending(const struct profile *profile, const struct profile_process *process)
{
    static const char *const kinds[] = {"running", "exit", "signal", "exec", "mcleanup"};
    bool by_signal = process->ending == GMON_SIGNALLED;
    json *object = json_object_new_object();
    add(object, "kind", text(kinds[process->ending]));
    add(object, "status", count_if(process->ending == GMON_EXITED, process->ending_code));
    add(object, "signal", by_signal ? text(word_signal(process->ending_code).text) : NULL);
    add(object, "stack",
        by_signal && process->ending_node ? signal_stack(profile, process->ending_node) : NULL);
    return object;
}

static void add_times(json *object, double cpu_ns, double elapsed_ns)
{
    add(object, "cpu_seconds", seconds(cpu_ns));
    add(object, "elapsed_seconds", seconds(elapsed_ns));
    add(object, "utilisation", elapsed_ns > 0 ? real(cpu_ns / elapsed_ns) : NULL);
}

static json *process_at(const struct view *view, size_t index)
{
    const struct profile_process *process = &view->profile->processes.items[index];
    json *object = json_object_new_object();
    add(object, "pid", count_if(true, process->pid));
    add(object, "rank", count_if(process->rank >= 0, process->rank));
    add(object, "host", text(process->host));
    add(object, "command", text(process->command));
    add(object, "threads", count_if(true, process->thread_count));
    add_times(object, process->cpu_ns, process->elapsed_ns);
    add(object, "runtime_memory_bytes", count_if(true, process->memory_bytes));
    add(object, "ending", ending(view->profile, process));
    return object;
}

static json *thread_at(const struct view *view, size_t index)
{
    const struct profile_thread *thread = &view->profile->threads.items[index];
    json *object = json_object_new_object();
    add(object, "pid", count_if(true, view->profile->processes.items[thread->process].pid));
    add(object, "tid", count_if(thread->tid, thread->tid));
    add(object, "count", count_if(true, thread->count));
    add(object, "name", text(thread->name));
    add(object, "start_routine", text(thread->start_routine));
    add_times(object, thread->cpu_ns, thread->elapsed_ns);
    return object;
}

static json *warning_at(const struct view *view, size_t index)
{
    return text(view->profile->warnings.items[index]);
}

static void put_value(json *value, FILE *out)
{
    fputs(json_object_to_json_string_ext(value, JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE),
          out);
    json_object_put(value);
}

static void put_field(const char *key, json *value, FILE *out)
{
    fprintf(out, ",\n  \"%s\": ", key);
    put_value(value, out);
}

static void put_list(const struct view *view, const char *key, size_t count,
                     json *(*item_at)(const struct view *, size_t), FILE *out)
{
    fprintf(out, ",\n  \"%s\": [", key);
    for (size_t i = 0; i < count; i++) {
        fputs(i ? ",\n    " : "\n    ", out);
        put_value(item_at(view, i), out);
    }
    fputs(count ? "\n  ]" : "]", out);
}

void report_json(const struct view *view, FILE *out)
{
    const struct profile *profile = view->profile;
    struct profile_module program = profile->program == PROFILE_NONE
                                        ? (struct profile_module){0}
                                        : profile->modules.items[profile->program];
    bool is_measured = !profile->estimated;
    fputs("{\n  \"schema\": 1", out);
    put_field("program", text(program.path), out);
    put_field("compiler", text(program.compiler), out);
    put_field("clock", text(word_clock(profile)), out);
    put_field("estimated", json_object_new_boolean(profile->estimated), out);
    put_field("samples", count_if(true, profile->samples), out);
    put_field("cpu_seconds", seconds(profile->cpu_ns), out);
    put_field("overhead_seconds", seconds(profile->overhead_ns), out);
    put_field("elapsed_seconds", is_measured ? seconds(profile->elapsed_ns) : NULL, out);
    put_field("ranks", count_if(profile->rank_count, profile->rank_count), out);
    put_field("ending",
              is_measured ? ending(profile, &profile->processes.items[profile->main_process]) : NULL, out);
    put_list(view, "warnings", profile->warnings.count, warning_at, out);
    put_list(view, "functions", view->rows.count, function_at, out);
    put_list(view, "arcs", view->arcs.count, arc_at, out);
    put_list(view, "lines", view->lines.count, line_at, out);
    put_list(view, "processes", profile->processes.count, process_at, out);
    put_list(view, "threads", profile->threads.count, thread_at, out);
    fputs("\n}\n", out);
}
