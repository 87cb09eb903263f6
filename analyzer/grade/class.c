#include "analyzer/grade/class.h"
#include "analyzer/compare/per_run.h"

#include <math.h>

static char *copy_of(const char *text)
{
    return text ? xstrdup(text) : NULL;
}

static void add_figures(struct class_row *row, const struct view *view, const struct submission *baseline)
{
    const struct profile *profile = view->profile;
    row->runs = profile->runs.count;
    if (!profile->estimated) {
        row->cpu_ns = per_run_cost(profile, profile_cpu(profile), &profile_cpu(profile)->whole);
        row->elapsed_ns = per_run_elapsed(profile);
        if (baseline && !baseline->profile->estimated)
            row->speedup = per_run_speedup(baseline->profile, profile);
    }
    ARRAY_EACH (function, profile->functions)
        if (function->counted && !function->is_library)
            row->calls = fmax(row->calls, 0) + (double)function->calls;
    row->calls = profile_per_run(profile, row->calls);
    ARRAY_EACH (costly, view->rows)
        if (costly->own.samples > 0 && row->top.count < CLASS_TOP_FUNCTIONS)
            ARRAY_PUSH(row->top, (struct class_function){xstrdup(costly->function->name),
                                                         view_percent(view, costly->own.amount),
                                                         profile_per_run(profile, costly->own.amount)});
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
                            .calls = NAN,
                            .columns = xcalloc(request->columns.count, sizeof *row.columns)};
    if (profile)
        row.compiler = copy_of(profile_program(profile)->compiler);
    // A program that crashed early would otherwise lead the class.
    if (submission->is_usable) {
        add_figures(&row, submission->folded, request->baseline);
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
    struct class_table table = {.request = request};
    for (size_t i = 0; i < request->path_count; i++) {
        struct submission submission = submission_load(
            (struct profile_request){.paths = &request->paths[i], .path_count = 1}, request->rules);
        ARRAY_PUSH(table.rows, row_of(request, &submission));
        submission_free(&submission);
    }
    return table;
}

void class_table_free(struct class_table *table)
{
    ARRAY_EACH (row, table->rows) {
        ARRAY_EACH (function, row->top)
            free(function->name);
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
