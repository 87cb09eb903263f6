// The rows of `hprof table`.
#include "analyzer/report/grades.h"
#include "analyzer/report/readings.h"

#include <math.h>

typedef ARRAY(char *) cell_list;

static struct reading as_reading(struct interval interval)
{
    return (struct reading){interval.value, interval.low, interval.high, NULL};
}

static char *text_of_reading(struct reading reading, enum unit unit, bool with_range)
{
    if (isnan(reading.value))
        return xstrdup("-");
    struct word value = word_value(reading.value, unit);
    if (!with_range)
        return concat(value.text, reading.missing ? "+" : "", NULL);
    return xasprintf("%s (%s to %s)", value.text, word_value(reading.low, unit).text,
                     word_value(reading.high, unit).text);
}

static cell_list heading_cells(const struct class_request *request)
{
    static const char *const always[] = {"runs", "CPU", "elapsed", "calls"};
    cell_list cells = {0};
    ARRAY_PUSH(cells, xstrdup("profile"));
    if (request->expectations.count) {
        ARRAY_PUSH(cells, xstrdup("score"));
        ARRAY_PUSH(cells, xstrdup("verdict"));
    }
    for (size_t i = 0; i < ARRAY_SIZE(always); i++)
        ARRAY_PUSH(cells, xstrdup(always[i]));
    if (request->baseline)
        ARRAY_PUSH(cells, xstrdup("speedup (95%)"));
    ARRAY_EACH (column, request->columns)
        ARRAY_PUSH(cells, xstrdup(column->text));
    ARRAY_PUSH(cells, xstrdup("costliest function"));
    return cells;
}

// The last cell of a line takes whatever room it needs.
static cell_list row_cells(const struct class_request *request, const struct class_row *row)
{
    cell_list cells = {0};
    ARRAY_PUSH(cells, xstrdup(row->path));
    if (request->expectations.count)
        ARRAY_PUSH(cells, xasprintf("%.10g/%.10g", row->check.score, row->check.most_score));
    if (!row->runs) {
        ARRAY_PUSH(cells, concat(submission_state_name(row->state), ": ", row->problem, NULL));
        return cells;
    }
    if (request->expectations.count)
        ARRAY_PUSH(cells, xstrdup(verdict_name(row->check.verdict)));
    ARRAY_PUSH(cells, xstrdup(word_count(row->runs).text));
    ARRAY_PUSH(cells, text_of_reading(as_reading(row->cpu_ns), UNIT_NS, false));
    ARRAY_PUSH(cells, text_of_reading(as_reading(row->elapsed_ns), UNIT_NS, false));
    ARRAY_PUSH(cells, text_of_reading((struct reading){.value = round(row->calls)}, UNIT_NUMBER, false));
    if (request->baseline)
        ARRAY_PUSH(cells, text_of_reading(as_reading(row->speedup), UNIT_NUMBER, true));
    for (size_t i = 0; i < request->columns.count; i++)
        ARRAY_PUSH(cells, text_of_reading(row->columns[i], request->columns.items[i].unit, false));
    AUTO_FREE char *top = row->top.count ? xasprintf("%4s %s", word_percent(row->top.items[0].percent).text,
                                                     row->top.items[0].name)
                                         : xstrdup("-");
    ARRAY_PUSH(cells, concat(top, row->problem ? " (" : NULL, submission_state_name(row->state), ")", NULL));
    return cells;
}

static void put_reasons(const struct class_table *table, FILE *out)
{
    ARRAY_EACH (row, table->rows) {
        const char *reason = NULL;
        for (size_t i = table->request->columns.count; i-- > 0;)
            reason = row->columns[i].missing ?: reason;
        for (size_t i = row->check.judgements.count; i-- > 0;)
            reason = row->check.judgements.items[i].error ?: reason;
        const char *notes[] = {row->runs ? reason : NULL, row->doubt};
        for (size_t i = 0; i < ARRAY_SIZE(notes); i++)
            if (notes[i]) {
                AUTO_FREE char *text = concat(row->path, ": ", notes[i], NULL);
                words_put_wrapped(out, "Note: ", text);
            }
    }
}

void report_class_text(const struct class_table *table, FILE *out)
{
    ARRAY(cell_list) lines = {0};
    ARRAY_PUSH(lines, heading_cells(table->request));
    ARRAY_EACH (row, table->rows)
        ARRAY_PUSH(lines, row_cells(table->request, row));
    AUTO_FREE int *widths = xcalloc(lines.items[0].count, sizeof *widths);
    ARRAY_EACH (line, lines)
        for (size_t i = 0; i + 1 < line->count; i++)
            widths[i] = MAX(widths[i], words_width(line->items[i]));

    ARRAY_EACH (line, lines) {
        for (size_t i = 0; i < line->count; i++) {
            int padding = widths[i] - words_width(line->items[i]);
            if (i + 1 == line->count)
                fprintf(out, "%s\n", line->items[i]);
            else
                fprintf(out, "%*s%s%*s  ", i ? padding : 0, "", line->items[i], i ? 0 : padding, "");
            free(line->items[i]);
        }
        free(line->items);
    }
    free(lines.items);
    put_reasons(table, out);
}

static json *json_top(const struct class_row *row)
{
    json *functions = json_object_new_array();
    ARRAY_EACH (function, row->top) {
        json *object = json_object_new_object();
        json_add(object, "name", json_text(function->name));
        json_add(object, "percent", json_real(function->percent));
        json_add(object, "seconds", json_seconds(function->ns));
        json_object_array_add(functions, object);
    }
    return functions;
}

static json *json_columns(const struct class_request *request, const struct class_row *row)
{
    json *columns = json_object_new_array();
    for (size_t i = 0; i < request->columns.count; i++) {
        json *object = json_object_new_object();
        json_add(object, "formula", json_text(request->columns.items[i].text));
        json_add(object, "reading", json_reading(row->columns[i], request->columns.items[i].unit));
        json_add(object, "missing", json_text(row->columns[i].missing));
        json_object_array_add(columns, object);
    }
    return columns;
}

static json *json_row(const struct class_request *request, const struct class_row *row)
{
    json *object = json_object_new_object();
    json_add(object, "profile", json_text(row->path));
    json_add(object, "status", json_text(submission_state_name(row->state)));
    json_add(object, "problem", json_text(row->problem));
    json_add(object, "compiler", json_text(row->compiler));
    json_add(object, "runs", json_count_if(row->runs, row->runs));
    json_add(object, "cpu_seconds", json_seconds(row->cpu_ns.value));
    json_add(object, "elapsed_seconds", json_seconds(row->elapsed_ns.value));
    json_add(object, "calls", json_value(row->calls, UNIT_NUMBER));
    json_add(object, "speedup", json_real(row->speedup.value));
    json_add(object, "speedup_low", json_real(row->speedup.low));
    json_add(object, "speedup_high", json_real(row->speedup.high));
    json_add(object, "functions", json_top(row));
    json_add(object, "columns", json_columns(request, row));
    if (!request->expectations.count)
        return object;
    json *judgements = json_object_new_array();
    ARRAY_EACH (judgement, row->check.judgements)
        json_object_array_add(judgements, json_judgement(judgement));
    json_add(object, "verdict", json_text(verdict_name(row->check.verdict)));
    json_add(object, "score", json_real(row->check.score));
    json_add(object, "max_score", json_real(row->check.most_score));
    json_add(object, "expectations", judgements);
    return object;
}

void report_class_json(const struct class_table *table, FILE *out)
{
    const struct submission *baseline = table->request->baseline;
    json_begin(out);
    json_put_field("baseline", json_text(baseline ? baseline->path : NULL), out);
    json_begin_list("submissions", out);
    for (size_t i = 0; i < table->rows.count; i++)
        json_put_item(i, json_row(table->request, &table->rows.items[i]), out);
    json_end_list(table->rows.count, out);
    json_end(out);
}

static void put_csv_row(const struct class_request *request, const struct class_row *row, struct csv *csv)
{
    csv_text(csv, row->path);
    csv_text(csv, submission_state_name(row->state));
    csv_text(csv, row->problem);
    csv_text(csv, row->compiler);
    csv_number(csv, row->runs ? (double)row->runs : NAN);
    csv_value(csv, row->cpu_ns.value, UNIT_NS);
    csv_value(csv, row->elapsed_ns.value, UNIT_NS);
    csv_value(csv, row->calls, UNIT_NUMBER);
    csv_number(csv, row->speedup.value);
    csv_number(csv, row->speedup.low);
    csv_number(csv, row->speedup.high);
    csv_text(csv, row->top.count ? row->top.items[0].name : NULL);
    csv_number(csv, row->top.count ? row->top.items[0].percent : NAN);
    // A cell cannot say "at least", so a partial count is left out.
    for (size_t i = 0; i < request->columns.count; i++)
        csv_value(csv, row->columns[i].missing ? NAN : row->columns[i].value, request->columns.items[i].unit);
    if (request->expectations.count) {
        csv_number(csv, row->check.score);
        csv_number(csv, row->check.most_score);
    }
    ARRAY_EACH (judgement, row->check.judgements)
        csv_text(csv, verdict_name(judgement->verdict));
    csv_end_row(csv);
}

void report_class_csv(const struct class_table *table, FILE *out)
{
    const struct class_request *request = table->request;
    struct csv csv = {.out = out, .in_row = true};
    fputs("profile,status,problem,compiler,runs,cpu_seconds,elapsed_seconds,calls,speedup,speedup_low,"
          "speedup_high,top_function,top_percent",
          out);
    ARRAY_EACH (column, request->columns)
        csv_text(&csv, column->text);
    if (request->expectations.count)
        fputs(",score,max_score", out);
    ARRAY_EACH (expectation, request->expectations)
        csv_text(&csv, expectation->text);
    csv_end_row(&csv);
    ARRAY_EACH (row, table->rows)
        put_csv_row(request, row, &csv);
}
