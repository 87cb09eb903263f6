#include "analyzer/grade/class.h"
#include "analyzer/compare/per_run.h"

#include <math.h>

static char *copy_of(const char *text)
{
    return text ? xstrdup(text) : NULL;
}

static void add_times(struct class_row *row, const struct profile *profile, const struct submission *baseline)
{
    row->cpu_ns = per_run_whole(profile, profile_cpu(profile));
    row->elapsed_ns = per_run_elapsed(profile);
    if (baseline && !baseline->profile->estimated && profile_cpu(baseline->profile)->runs)
        row->speedup = per_run_speedup(baseline->profile, profile);
}

static void add_amount(struct class_row *row, const struct view *view, const struct submission *baseline)
{
    row->amount = per_run_whole(view->profile, view->metric);
    row->source = view->metric->source;
    if (baseline && !baseline->profile->estimated && baseline->folded->metric->source == row->source)
        row->ratio = per_run_gain(view->profile, view->metric, baseline->profile, baseline->folded->metric);
}

static void add_figures(struct class_row *row, const struct view *view, const struct class_request *request)
{
    const struct profile *profile = view->profile;
    const struct metric *cpu = profile_cpu(profile);
    row->runs = profile->runs.count;
    if (!profile->estimated && cpu->runs)
        add_times(row, profile, request->baseline);
    if (!profile->estimated && (cpu->runs || request->rules.event))
        add_amount(row, view, request->baseline);
    ARRAY_EACH (function, profile->functions)
        if (function->counted && !function->is_library)
            row->calls = fmax(row->calls, 0) + (double)function->calls;
    row->calls = profile_per_run(profile, row->calls);
    ARRAY_EACH (costly, view->rows)
        if (costly->own.amount > 0 && costly->function->kind != PROFILE_UNSAMPLED &&
            row->top.count < CLASS_TOP_FUNCTIONS)
            ARRAY_PUSH(row->top,
                       (struct class_function){
                           xstrdup(costly->function->name), xstrdup(profile_label(costly->function)),
                           view_share(view, &costly->own), metric_per_run(view->metric, costly->own.amount),
                           metric_per_run(cpu, view_own_amount(view, costly, cpu))});
}

static struct class_row row_of(const struct class_request *request, const struct submission *submission)
{
    const struct interval unknown = {NAN, NAN, NAN};
    const struct profile *profile = submission->profile;
    struct class_row row = {.path = xstrdup(submission->path),
                            .state = submission->state,
                            .problem = copy_of(submission->problem),
                            .cpu_ns = unknown,
                            .elapsed_ns = unknown,
                            .speedup = unknown,
                            .amount = unknown,
                            .ratio = unknown,
                            .calls = NAN,
                            .columns = xcalloc(request->columns.count, sizeof *row.columns)};
    if (profile)
        row.compiler = copy_of(profile_program(profile)->compiler);
    // A program that crashed early would otherwise lead the class.
    if (submission->is_usable) {
        add_figures(&row, submission->folded, request);
        row.doubt = submission_doubt(submission, request->baseline);
    }
    for (size_t i = 0; i < request->columns.count; i++)
        row.columns[i] = submission->is_usable
                             ? reading_of(&request->columns.items[i], submission, request->baseline)
                             : (struct reading){NAN, NAN, NAN, NULL};
    if (request->expectations.count)
        row.check = check_run(&request->expectations, submission, request->baseline);
    return row;
}

struct class_table class_table_create(const struct class_request *request)
{
    struct class_table table = {request, .metric = metric_named(request->rules.event ?: "cpu")};
    table.metric.index = request->rules.event ? METRIC_FIRST_EVENT : METRIC_CPU;
    for (size_t i = 0; i < request->path_count; i++) {
        struct submission submission = submission_load(
            (struct profile_request){.paths = &request->paths[i], .path_count = 1, .takes_no_program = true},
            request->rules);
        ARRAY_PUSH(table.rows, row_of(request, &submission));
        if (submission.is_usable && request->rules.event)
            table.metric.source = MAX(table.metric.source, submission.folded->metric->source);
        submission_free(&submission);
    }
    return table;
}

void class_table_free(struct class_table *table)
{
    ARRAY_EACH (row, table->rows) {
        ARRAY_EACH (function, row->top) {
            free(function->name);
            free(function->label);
        }
        for (size_t i = 0; i < table->request->columns.count; i++)
            free(row->columns[i].missing);
        free(row->top.items);
        free(row->columns);
        free(row->path);
        free(row->problem);
        free(row->compiler);
        check_free(&row->check);
    }
    free(table->rows.items);
}
