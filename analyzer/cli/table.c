// table.c: hprof table [--baseline REF] PROFILE...
#include "analyzer/cli/commands.h"
#include "analyzer/cli/formats.h"
#include "analyzer/cli/grading.h"
#include "analyzer/report/grades.h"
#include "analyzer/report/html/html.h"
#include "analyzer/util/text.h"

static const struct option_spec own_options[] = {
    {0, "column", "FORMULA", .help = "add a column, such as calls(compare); may be repeated"},
    {0, "event", "NAME", .help = "add a column for this recorded event, and find who has most of it"},
    {0, "format", "NAME", "text (the default), json, csv or html", .choices = "text json csv html"},
    {0}};

static void free_columns(struct class_request *request)
{
    ARRAY_EACH (column, request->columns)
        formula_free(column);
    free(request->columns.items);
}

static bool read_columns(const struct arguments *arguments, const struct grading *grading,
                         struct class_request *request, struct error *err)
{
    for (const char *text; (text = option_value_at(arguments, "column", request->columns.count));) {
        struct formula column;
        bool ok =
            formula_parse("--column", text, &column, err) && grading_check_formula(grading, &column, err);
        ARRAY_PUSH(request->columns, column);
        if (!ok) {
            err->status = STATUS_BAD_USAGE;
            return false;
        }
    }
    return true;
}

static void print(const struct class_table *table, enum format format, FILE *out)
{
    if (format == FORMAT_JSON)
        report_class_json(table, out);
    else if (format == FORMAT_CSV)
        report_class_csv(table, out);
    else if (format == FORMAT_HTML)
        html_class(table, out);
    else
        report_class_text(table, out);
}

// A row can say that one profile lacks the event. If all do, the command is at fault.
static bool check_event(const struct class_table *table, struct error *err)
{
    const struct class_row *lacking = NULL;
    ARRAY_EACH (row, table->rows) {
        if (row->runs)
            return true;
        if (!lacking && row->state == SUBMISSION_UNMEASURED)
            lacking = row;
    }
    return !lacking || error_set(err, "%s: %s", lacking->path, lacking->problem);
}

static bool run(const struct arguments *arguments, struct error *err)
{
    __attribute__((cleanup(grading_free))) struct grading grading = {0};
    __attribute__((cleanup(free_columns))) struct class_request request = {0};
    struct destination destination;
    if (!destination_choose(arguments, &destination, err) ||
        !grading_read(arguments, option_value(arguments, "event"), &grading, err) ||
        !grading_check_output(&grading, destination.path, err) ||
        !read_columns(arguments, &grading, &request, err))
        return false;
    if (!grading.files.count)
        return error_usage(err, "table needs profiles, as in: hprof table */gmon.out");
    if (grading.baseline && !grading.baseline->is_usable)
        return error_set(err, "%s: %s", grading.baseline->path, grading.baseline->problem);

    request.paths = grading.files.items;
    request.path_count = grading.files.count;
    request.baseline = grading.baseline;
    request.rules = grading.rules;
    request.expectations = grading.expectations;
    struct class_table table = class_table_create(&request);
    if (!check_event(&table, err)) {
        class_table_free(&table);
        return false;
    }
    print(&table, destination.format, destination_open(&destination, stdout));
    ARRAY_EACH (row, table.rows)
        if (row->doubt && destination.format != FORMAT_TEXT)
            text_warn("note: %s: %s", row->path, row->doubt);
    class_table_free(&table);
    return destination_close(&destination, err);
}

const struct command table_command = {
    .name = "table",
    .usage = "[OPTION]... PROFILE...",
    .summary = "list a class's profiles, one row for each",
    .details =
        "Figures are per run. A file that is damaged, or from a run that failed, gets a row that says so.\n"
        "Expectations and formulas are those of hprof check.",
    .example = "hprof table --baseline slow.out -f lab.expect */gmon.out -o grades.csv",
    .options = {grading_options, own_options, output_options},
    .operands = VALUE_FILE,
    .run = run,
};
