// The rows of `hprof table` as JSON and as CSV.
#include "analyzer/report/csv_writer.h"
#include "analyzer/report/grades.h"
#include "analyzer/report/readings.h"

#include <math.h>

static json *json_top(const struct class_row *row)
{
    json *functions = json_object_new_array();
    ARRAY_EACH (function, row->top) {
        json *object = json_object_new_object();
        json_add(object, "name", json_text(function->name));
        json_add(object, "label", json_text(function->label));
        json_add(object, "percent", json_real(function->percent));
        json_add(object, "amount", json_amount(function->amount));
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
        // A cell of CSV cannot say "at least".
        json_add(object, "value",
                 row->columns[i].missing ? NULL
                                         : json_value(row->columns[i].value, request->columns.items[i].unit));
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
    json_add(object, "amount", json_amount(row->amount.value));
    json_add(object, "source", isnan(row->amount.value) ? NULL : json_text(metric_source_name(row->source)));
    json_add(object, "ratio", json_real(row->ratio.value));
    json_add(object, "ratio_low", json_real(row->ratio.low));
    json_add(object, "ratio_high", json_real(row->ratio.high));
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
    json_put_field("metric", json_metric(&table->metric), out);
    json_begin_list("submissions", out);
    for (size_t i = 0; i < table->rows.count; i++)
        json_put_item(i, json_row(table->request, &table->rows.items[i]), out);
    json_end_list(table->rows.count, out);
    json_end(out);
}

void report_class_csv(const struct class_table *table, FILE *out)
{
    const struct class_request *request = table->request;
    struct csv_layout layout = {0};
    csv_layout_add_keys(&layout, "", "",
                        "profile,status,problem,compiler,runs,cpu_seconds,elapsed_seconds,calls");
    csv_layout_add_keys(&layout, "", "", "speedup,speedup_low,speedup_high");
    if (request->rules.event)
        csv_layout_add_keys(&layout, "", "", "amount,source,ratio,ratio_low,ratio_high");
    csv_layout_add(&layout, xstrdup("top_function"), xstrdup("/functions/0/name"));
    csv_layout_add_keys(&layout, "top_", "/functions/0", "percent");
    for (size_t i = 0; i < request->columns.count; i++)
        csv_layout_add(&layout, xstrdup(request->columns.items[i].text), xasprintf("/columns/%zu/value", i));
    if (request->expectations.count)
        csv_layout_add_keys(&layout, "", "", "score,max_score");
    for (size_t i = 0; i < request->expectations.count; i++)
        csv_layout_add(&layout, xstrdup(request->expectations.items[i].text),
                       xasprintf("/expectations/%zu/verdict", i));
    csv_put_headings(&layout, out);
    ARRAY_EACH (row, table->rows)
        csv_put_row(&layout, json_row(request, row), out);
    csv_layout_free(&layout);
}
