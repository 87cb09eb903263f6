// The page of `hprof table`. web/table/model.js describes its data.
#include "analyzer/compare/per_run.h"
#include "analyzer/report/grades.h"
#include "analyzer/report/html/html.h"
#include "analyzer/report/html/page.h"
#include "analyzer/report/readings.h"

#include <math.h>

static void push_reading(struct reading reading, enum unit unit, json *list)
{
    bool is_known = !isnan(reading.value);
    AUTO_FREE char *text = concat(is_known ? word_value(reading.value, unit).text : "",
                                  is_known && reading.missing ? "+" : "", NULL);
    page_push(list, "value", json_real((double)reading.value));
    page_push(list, "text", json_text(text));
}

static void push_details(const struct class_request *request, const struct class_row *row, json *list)
{
    json *top = json_object_new_object(), *columns = json_object_new_object(),
         *checks = json_object_new_object();
    ARRAY_EACH (function, row->top) {
        page_push(top, "name", json_text(function->name));
        page_push(top, "share", page_brief(function->percent / 100));
        page_push(top, "time", page_whole(function->ns));
    }
    for (size_t i = 0; row->runs && i < request->columns.count; i++) {
        push_reading(row->columns[i], request->columns.items[i].unit, columns);
        page_push(columns, "problem", json_text(row->columns[i].missing));
    }
    ARRAY_EACH (judgement, row->check.judgements) {
        page_push(checks, "verdict", json_text(verdict_name(judgement->verdict)));
        page_push(checks, "problem", json_text(row->runs ? judgement->error : NULL));
        push_reading(judgement->verdict == VERDICT_ERROR ? (struct reading){.value = NAN} : judgement->left,
                     judgement->expectation->left.unit, checks);
    }
    page_push(list, "top", top);
    page_push(list, "columns", columns);
    page_push(list, "checks", checks);
}

static void push_submission(const struct class_request *request, const struct class_row *row, json *list)
{
    page_push(list, "name", json_text(row->path));
    page_push(list, "state", json_text(submission_state_name(row->state)));
    page_push(list, "problem", json_text(row->problem));
    page_push(list, "compiler", json_text(row->compiler));
    page_push(list, "runs", json_object_new_uint64(row->runs));
    page_push(list, "cpu", page_interval(row->cpu_ns));
    page_push(list, "elapsed", page_whole(row->elapsed_ns.value));
    page_push(list, "speedup", page_interval(row->speedup));
    page_push(list, "calls", page_whole(row->calls));
    page_push(list, "score", json_real(row->check.score));
    page_push(list, "mostScore", json_real(row->check.most_score));
    push_details(request, row, list);
}

void html_class(const struct class_table *table, FILE *out)
{
    const struct class_request *request = table->request;
    const struct view *baseline = request->baseline ? request->baseline->folded : NULL;
    json *data = json_object_new_object();
    json_add(data, "baseline", json_text(baseline ? request->baseline->path : NULL));
    json_add(data, "baselineCpu",
             baseline ? page_whole(profile_per_run(baseline->profile, baseline->metric->whole.amount))
                      : NULL);
    json *columns = page_list(data, "columns"), *expectations = page_list(data, "expectations");
    ARRAY_EACH (column, request->columns)
        page_push(columns, "text", json_text(column->text));
    ARRAY_EACH (expectation, request->expectations) {
        page_push(expectations, "text", json_text(expectation->text));
        page_push(expectations, "title", json_text(expectation->title));
    }
    json *submissions = page_list(data, "submissions");
    ARRAY_EACH (row, table->rows)
        push_submission(request, row, submissions);
    struct output_file plain;
    report_class_text(table, output_file_open(&plain));
    page_write(&page_assets_table, "Class overview", data, &plain, out);
}
