// Callgrind's format, for KCachegrind and callgrind_annotate. They take the cost of the calls to a function
// as its total, so under recursion only the outermost call has a cost.
#include "analyzer/report/export/common.h"
#include "analyzer/util/pair_map.h"
#include "analyzer/view/listing.h"

#include <inttypes.h>
#include <safe-ctype.h>

static const char nowhere[] = "???", root[] = "[root]";

enum name_kind { OBJECT, SOURCE, FUNCTION };

struct writer {
    const struct view *view;
    FILE *out;
    struct view_listing listing;
    struct labels labels;
    struct pair_map numbers;   // Of the names written so far.
    const char *object, *file; // Those in force.
    struct exported metrics;
    struct costs called; // For each row, the cost of the calls to it.
    bool *is_called;
    double owed[METRIC_LIMIT];
};

static void put_name(struct writer *writer, const char *key, enum name_kind kind, const char *name)
{
    uint32_t fresh = writer->numbers.count + 1;
    uint32_t number = pair_map_intern(&writer->numbers, (uintptr_t)name, kind, fresh);
    fprintf(writer->out, "%s=(%" PRIu32 ")", key, number);
    // callgrind_annotate drops the current folder from some paths and not from others, and then lists a
    // function twice. It leaves alone a path that starts with "/./".
    if (number == fresh)
        fprintf(writer->out, " %s%s", kind == SOURCE && *name == '/' ? "/." : "", name);
    fputc('\n', writer->out);
}

static const char *object_of(const struct view *view, const struct profile_function *function)
{
    return function->module == PROFILE_NONE ? nowhere : view->profile->modules.items[function->module].path;
}

static const char *file_of(const struct profile_function *function)
{
    return function->file ? function->file : nowhere;
}

static void start_function(struct writer *writer, const char *object, const char *file, const char *name)
{
    fputc('\n', writer->out);
    put_name(writer, "ob", OBJECT, writer->object = object);
    put_name(writer, "fl", SOURCE, writer->file = file);
    put_name(writer, "fn", FUNCTION, name);
}

// Ends the line. With `owed`, the costs written keep their sum.
static void put_cost(const struct writer *writer, const struct costs *costs, uint32_t id, double *owed)
{
    for (size_t i = 0; i < writer->metrics.count; i++)
        fprintf(writer->out, " %" PRIu64,
                export_round(owed ? &owed[i] : &(double){0},
                             costs_amount(costs, writer->metrics.items[i]->index, id)));
    fputc('\n', writer->out);
}

// Readers take the cost after a count of 0 for the caller's own, so a call that was not counted is 1.
static void put_call(struct writer *writer, uint32_t line, uint32_t row, uint64_t calls,
                     const struct costs *costs, uint32_t id)
{
    const struct profile_function *callee = writer->view->rows.items[row].function;
    if (object_of(writer->view, callee) != writer->object)
        put_name(writer, "cob", OBJECT, object_of(writer->view, callee));
    if (file_of(callee) != writer->file)
        put_name(writer, "cfi", SOURCE, file_of(callee));
    put_name(writer, "cfn", FUNCTION, writer->labels.of_row[row]);
    fprintf(writer->out, "calls=%" PRIu64 " %" PRIu32 "\n%" PRIu32, MAX(calls, 1), callee->line, line);
    put_cost(writer, costs, id, NULL);
    costs_add_share(&writer->called, row, costs, id, 1);
    writer->is_called[row] = true;
}

static void put_line(struct writer *writer, const struct listing_line *line)
{
    const struct profile_function *function = writer->view->rows.items[line->row].function;
    const char *file = function->file && line->file ? line->file : file_of(function);
    uint32_t number = function->file ? line->line : 0;
    if (file != writer->file)
        put_name(writer, "fi", SOURCE, writer->file = file);
    fprintf(writer->out, "%" PRIu32, number);
    put_cost(writer, &writer->listing.costs.own, line->id, writer->owed);
    for (uint32_t i = 0; i < line->calls.count; i++) {
        const struct listing_call *call = &writer->listing.calls.items[line->calls.first + i];
        if (call->row != PROFILE_NONE)
            put_call(writer, number, call->row, call->calls, &writer->listing.costs.outermost_calls,
                     call->id);
    }
}

static int by_row(const void *left, const void *right)
{
    const struct listing_line *a = left, *b = right;
    return a->row != b->row ? COMPARE(a->row, b->row) : COMPARE(a->line, b->line);
}

static void put_functions(struct writer *writer)
{
    ARRAY_SORT(writer->listing.lines, by_row);
    uint32_t row = PROFILE_NONE;
    ARRAY_EACH (line, writer->listing.lines) {
        const struct profile_function *function = writer->view->rows.items[line->row].function;
        if (line->row != row)
            start_function(writer, object_of(writer->view, function), file_of(function),
                           writer->labels.of_row[line->row]);
        row = line->row;
        put_line(writer, line);
    }
}

// A function that starts some stacks and is called in others needs a caller for the first kind too.
static void put_root(struct writer *writer)
{
    const struct view *view = writer->view;
    struct costs rest = {0};
    bool has_started = false;
    for (uint32_t row = 0; row < view->rows.count; row++) {
        costs_add_share(&rest, row, &view->costs.total, view->rows.items[row].id, 1);
        costs_add_share(&rest, row, &writer->called, row, -1);
        if (!writer->is_called[row] ||
            costs_amount(&rest, view->metric->index, row) <= 1e-6 * view->rows.items[row].total.amount)
            continue;
        if (!has_started)
            start_function(writer, nowhere, nowhere, root);
        has_started = true;
        put_call(writer, 0, row, 1, &rest, row);
    }
    costs_free(&rest);
}

// An event's name is letters and digits.
static void put_event_name(const struct metric *metric, FILE *out)
{
    fputs(ISALPHA(*metric->name) ? " " : " Event", out);
    for (const char *at = metric->name; *at; at++)
        if (ISALNUM(*at))
            fputc(at == metric->name || !ISALNUM(at[-1]) ? TOUPPER(*at) : *at, out);
    fputs(metric->unit == METRIC_NS ? "Ns" : "", out);
}

static void put_header(const struct writer *writer)
{
    const struct view *view = writer->view;
    const struct profile *profile = view->profile;
    AUTO_FREE char *caption = export_caption(view);
    fprintf(writer->out,
            "# callgrind format\nversion: 1\ncreator: hprof " HPROF_VERSION "\ncmd: %s\ndesc: Profile: %s\n"
            "desc: Calls: exact where they were counted; any other call is shown as 1\n"
            "positions: line\nevents:",
            profile->estimated ? export_program(view)
                               : profile->processes.items[profile->main_process].command,
            caption);
    for (size_t i = 0; i < writer->metrics.count; i++)
        put_event_name(writer->metrics.items[i], writer->out);
    fputs("\nsummary:", writer->out);
    for (size_t i = 0; i < writer->metrics.count; i++)
        fprintf(writer->out, " %" PRIu64, export_round(&(double){0}, writer->metrics.items[i]->whole.amount));
    fputc('\n', writer->out);
}

void export_callgrind(const struct view *view, FILE *out)
{
    AUTO_FREE bool *is_called = xcalloc(view->rows.count, sizeof *is_called);
    struct writer writer = {.view = view,
                            .out = out,
                            .listing = view_listing_create(view, LISTING_BY_ROW),
                            .labels = labels_create(view),
                            .metrics = exported_metrics(view),
                            .is_called = is_called};
    put_header(&writer);
    put_functions(&writer);
    if (!view_is_estimated(view))
        put_root(&writer);
    costs_free(&writer.called);
    pair_map_free(&writer.numbers);
    labels_free(&writer.labels);
    view_listing_free(&writer.listing);
}
