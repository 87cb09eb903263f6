// The page of `hprof table`. web/table/model.js describes its data.
#include "analyzer/report/grades.h"
#include "analyzer/report/html/html.h"
#include "analyzer/report/html/parts.h"
#include "analyzer/report/readings.h"

#include <math.h>

static void push_submission(const struct class_request *request, const struct class_row *row, json *list)
{
    json *top = json_object_new_object(), *checks = json_object_new_object();
    ARRAY_EACH (function, row->top) {
        page_push(top, "name", json_text(function->label));
        page_push(top, "share", page_brief(function->percent / 100));
        page_push(top, "amount", page_whole(function->amount));
    }
    ARRAY_EACH (judgement, row->check.judgements) {
        AUTO_FREE char *description = row->runs ? describe_judgement(judgement) : NULL;
        page_push(checks, "verdict", json_text(verdict_name(judgement->verdict)));
        page_push(checks, "description", json_text(description));
    }
    text_list notes = class_row_notes(request, row);
    page_push(list, "name", json_text(row->path));
    page_push(list, "state", json_text(submission_state_name(row->state)));
    page_push(list, "problem", json_text(row->problem));
    page_push(list, "compiler", json_text(row->compiler));
    page_push(list, "notes", JSON_TEXTS(notes));
    page_push(list, "amount", page_interval(row->amount, row->runs > 1));
    page_push(list, "top", top);
    page_push(list, "checks", checks);
    text_list_free(&notes);
}

static void push_expectation(const struct class_table *table, size_t index, json *list)
{
    const struct expectation *expectation = &table->request->expectations.items[index];
    size_t counts[VERDICT_COUNT] = {0};
    ARRAY_EACH (row, table->rows)
        counts[row->check.judgements.items[index].verdict]++;
    page_push(list, "text", json_text(expectation->text));
    page_push(list, "title", json_text(expectation->title));
    for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        page_push(list, verdict_name(verdict), json_object_new_uint64(counts[verdict]));
}

static int by_rising_value(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

// Of the rows' amounts or speedups, where they are known; NAN if none is.
static double median(const struct class_table *table, bool of_speedup)
{
    AUTO_FREE double *values = xcalloc(table->rows.count, sizeof *values);
    size_t count = 0;
    ARRAY_EACH (row, table->rows) {
        values[count] = of_speedup ? row->speedup.value : row->amount.value;
        count += !isnan(values[count]);
    }
    qsort(values, count, sizeof *values, by_rising_value);
    return count ? (values[count / 2] + values[(count - 1) / 2]) / 2 : NAN;
}

static void add_figures(const struct class_table *table, const struct metric *metric, json *data)
{
    double amount = median(table, false), speedup = median(table, true), score = 0;
    size_t problems = 0;
    ARRAY_EACH (row, table->rows) {
        problems += row->problem != NULL;
        score += row->check.score / (double)table->rows.count;
    }
    part_fact(data, "figures", "Profiles", "How many profiles were given.",
              word_count(table->rows.count).text, NULL);
    part_fact(data, "figures", "With problems",
              "Profiles that are damaged or unreadable, or whose run did not end well.",
              word_count(problems).text, NULL);
    if (!isnan(amount))
        part_fact(data, "figures", word_format("Median %s", word_metric(metric).text).text,
                  "Half of the usable profiles had less than this per run.", word_amount(metric, amount).text,
                  NULL);
    if (!isnan(speedup))
        part_fact(data, "figures", "Median speedup",
                  "Half of the usable profiles gained at least this much on the baseline.",
                  word_value(speedup, UNIT_NUMBER).text, NULL);
    if (table->request->expectations.count)
        part_fact(
            data, "figures", "Mean score",
            "The average of all scores, with unusable profiles counted as zero.",
            word_format("%.10g of %.10g", round(100 * score) / 100, table->rows.items[0].check.most_score)
                .text,
            NULL);
}

void html_class(const struct class_table *table, FILE *out)
{
    const struct class_request *request = table->request;
    const struct submission *baseline = request->baseline;
    json *data = json_object_new_object();
    AUTO_RESULT result = result_of_class(table);
    part_result(&result, data);
    part_metric(&table->metric, data);
    add_figures(table, &table->metric, data);
    if (baseline) {
        const struct metric *measured = baseline->folded->metric;
        part_fact(data, "about", "Baseline", "The profile that the others are compared with.", baseline->path,
                  NULL);
        json_add(data, "baselineAmount", page_whole(metric_per_run(measured, measured->whole.amount)));
    }
    json *expectations = page_list(data, "expectations"), *submissions = page_list(data, "submissions");
    for (size_t i = 0; i < request->expectations.count; i++)
        push_expectation(table, i, expectations);
    ARRAY_EACH (row, table->rows)
        push_submission(request, row, submissions);
    struct output_file plain;
    report_class_text(table, output_file_open(&plain));
    page_write(&page_assets_table, "Class overview", data, &plain, out);
}
