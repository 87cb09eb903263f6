// The result of `hprof table`.
#include "analyzer/report/readings.h"
#include "analyzer/report/result/result.h"

#include <math.h>

static void add_columns(struct table *table, const struct class_table *class)
{
    const struct class_request *request = class->request;
    struct word event = word_metric(&class->metric);
    table_add_column(table, (struct column){"profile", .kind = CELL_WORD});
    const struct column figures[] = {
        {"score", .gap = 2, .is_hidden = !request->expectations.count,
         .help = "The points of the expectations that passed."},
        {"verdict", .gap = 2, .is_hidden = !request->expectations.count},
        {"runs", .gap = 2},
        {"CPU", .gap = 2, .help = "How long processors worked on one run, less the profiler's own time."},
        {"elapsed", .gap = 2, .help = "Time on the clock from the start of one run to its end."},
        {"calls", .gap = 2, .help = "The counted calls of the program's own functions in one run."},
        {"speedup (95%)", .gap = 2, .is_hidden = !request->baseline,
         .help = "The baseline's CPU time over this one's, with its 95% interval."},
        {event.text, .gap = 2, .is_hidden = !request->rules.event, .help = "In one run."},
        {"of baseline (95%)", .gap = 2, .is_hidden = !request->rules.event || !request->baseline,
         .help = "This one's amount over the baseline's, with its 95% interval."},
        {0}};
    table_add_columns(table, figures);
    ARRAY_EACH (column, request->columns)
        table_add_column(table, (struct column){column->text, .gap = 2});
    table_add_column(table, (struct column){"costliest function", CELL_WORD, .gap = 2});
}

static void add_value(struct table *table, long double value, enum unit unit, bool is_partial)
{
    struct word text = word_format("%s%s", word_value(value, unit).text, is_partial ? "+" : "");
    table_add_cell(table, (double)value, isnan(value) ? "-" : text.text);
}

static void add_ratio(struct table *table, struct interval ratio)
{
    struct word value = word_value(ratio.value, UNIT_NUMBER), low = word_value(ratio.low, UNIT_NUMBER),
                high = word_value(ratio.high, UNIT_NUMBER);
    AUTO_FREE char *text = strcmp(low.text, high.text) == 0
                               ? xstrdup(value.text)
                               : xasprintf("%s (%s to %s)", value.text, low.text, high.text);
    table_add_cell(table, ratio.value, isnan(ratio.value) ? "-" : text);
}

static void add_row(struct table *table, const struct class_table *class, const struct class_row *row)
{
    const struct class_request *request = class->request;
    table_add_text(table, row->path);
    table_add_cell(table, row->check.score,
                   word_format("%.10g/%.10g", row->check.score, row->check.most_score).text);
    if (!row->runs) {
        AUTO_FREE char *problem = concat(submission_state_name(row->state), ": ", row->problem, NULL);
        table_add_text(table, problem)->kind = CELL_WORD;
        return;
    }
    table_add_text(table, verdict_name(row->check.verdict));
    table_add_count(table, true, row->runs);
    add_value(table, row->cpu_ns.value, UNIT_NS, false);
    add_value(table, row->elapsed_ns.value, UNIT_NS, false);
    add_value(table, round(row->calls), UNIT_NUMBER, false);
    add_ratio(table, row->speedup);
    AUTO_FREE char *amount =
        concat(word_mean(&class->metric, row->amount.value).text,
               row->source == class->metric.source ? NULL : ", ", metric_source_name(row->source), NULL);
    table_add_cell(table, row->amount.value, isnan(row->amount.value) ? "-" : amount);
    add_ratio(table, row->ratio);
    for (size_t i = 0; i < request->columns.count; i++)
        add_value(table, row->columns[i].value, request->columns.items[i].unit, row->columns[i].missing);
    const struct class_function *top = row->top.items;
    AUTO_FREE char *name =
        top ? xasprintf("%4s %s", word_percent(top->percent).text, top->label) : xstrdup("-");
    AUTO_FREE char *text =
        concat(name, row->problem ? " (" : NULL, submission_state_name(row->state), ")", NULL);
    table_add_text(table, text);
}

text_list class_row_notes(const struct class_request *request, const struct class_row *row)
{
    text_list notes = {0};
    const char *reason = NULL;
    for (size_t i = request->columns.count; i-- > 0;)
        reason = row->columns[i].missing ?: reason;
    for (size_t i = row->check.judgements.count; i-- > 0;)
        reason = row->check.judgements.items[i].error ?: reason;
    if (row->runs && reason)
        text_list_add(&notes, "%s", reason);
    if (row->doubt)
        text_list_add(&notes, "%s", row->doubt);
    return notes;
}

struct result result_of_class(const struct class_table *class)
{
    struct result result = {.subject = PROFILE_NONE};
    struct table *table = result_add_table(&result, "submissions", NULL, true);
    add_columns(table, class);
    ARRAY_EACH (row, class->rows) {
        table_add_row(table, row - class->rows.items);
        add_row(table, class, row);
        text_list notes = class_row_notes(class->request, row);
        ARRAY_EACH (note, notes)
            text_list_add(&result.notes, "%s: %s", row->path, *note);
        text_list_free(&notes);
    }
    return result;
}
