// A comparison as JSON and as CSV.
#include "analyzer/report/comparison.h"
#include "analyzer/report/csv_writer.h"

static const char *const evidence_names[] = {"time", "calls", "total", "parts"};

static const char *inlined_side(const struct diff_row *row)
{
    return row->inlined[DIFF_AFTER] ? "after" : row->inlined[DIFF_BEFORE] ? "before" : NULL;
}

static json *change_object(json *object, const struct metric *metric, const struct diff_change *change)
{
    bool is_time = metric->unit == METRIC_NS;
    json_add(object, "before_seconds", is_time ? json_seconds(change->amounts[DIFF_BEFORE]) : NULL);
    json_add(object, "after_seconds", is_time ? json_seconds(change->amounts[DIFF_AFTER]) : NULL);
    json_add(object, "before_amount", json_amount(change->amounts[DIFF_BEFORE]));
    json_add(object, "after_amount", json_amount(change->amounts[DIFF_AFTER]));
    json_add(object, "ratio", json_real(change->ratio.value));
    json_add(object, "ratio_low", json_real(change->ratio.low));
    json_add(object, "ratio_high", json_real(change->ratio.high));
    json_add(object, "verdict", json_text(diff_verdict_name(metric, change->verdict)));
    json_add(object, "evidence", json_text(evidence_names[change->evidence]));
    return object;
}

static json *row_object(const struct metric *metric, const struct diff_row *row)
{
    json *object = json_object_new_object();
    json_add(object, "name", json_text(row->function->name));
    json_add(object, "label", json_text(profile_label(row->function)));
    json_add(object, "folded_with", json_text(row->function->folded_with));
    json_add(object, "symbol", json_text(row->function->symbol));
    json_add(object, "file", json_text(row->function->file));
    json_add(object, "line", json_count_if(row->function->line, row->function->line));
    json_add(object, "before_calls", json_real(row->calls[DIFF_BEFORE]));
    json_add(object, "after_calls", json_real(row->calls[DIFF_AFTER]));
    change_object(object, metric, &row->own);
    json_add(object, "inlined", json_text(inlined_side(row)));
    json_add(object, "total", change_object(json_object_new_object(), metric, &row->total));
    return object;
}

static json *side_object(const struct profile *profile, const char *label)
{
    const struct profile_module *program = profile_program(profile);
    json *object = json_object_new_object();
    json_add(object, "profile", json_text(label));
    json_add(object, "program", json_text(program->path));
    json_add(object, "compiler", json_text(program->compiler));
    json_add(object, "clock", json_text(profile_clock_name(profile)));
    json_add(object, "runs", json_count_if(true, profile->runs.count));
    json_add(object, "samples", json_count_if(true, profile->samples));
    return object;
}

void report_diff_json(const struct diff *diff, const char *const labels[DIFF_SIDES], FILE *out)
{
    json_begin(out);
    json_put_field("before", side_object(diff->views[DIFF_BEFORE]->profile, labels[DIFF_BEFORE]), out);
    json_put_field("after", side_object(diff->views[DIFF_AFTER]->profile, labels[DIFF_AFTER]), out);
    json_put_field("notes", JSON_TEXTS(diff->notes), out);
    const struct metric *metric = diff_metric(diff), *cpu = profile_cpu(diff->views[DIFF_AFTER]->profile);
    json_put_field("metric", json_metric(metric), out);
    json_put_field("whole", change_object(json_object_new_object(), metric, &diff->whole), out);
    json_put_field("cpu", metric == cpu ? change_object(json_object_new_object(), cpu, &diff->whole) : NULL,
                   out);
    json_put_field("elapsed", change_object(json_object_new_object(), cpu, &diff->elapsed), out);
    json_begin_list("functions", out);
    for (size_t i = 0; i < diff->rows.count; i++)
        json_put_item(i, row_object(diff_metric(diff), &diff->rows.items[i]), out);
    json_end_list(diff->rows.count, out);
    json_end(out);
}

void report_diff_csv(const struct diff *diff, FILE *out)
{
    AUTO_FREE char *change = concat(diff_metric(diff)->index == METRIC_CPU ? "before_seconds,after_seconds"
                                                                           : "before_amount,after_amount",
                                    ",ratio,ratio_low,ratio_high,verdict", NULL);
    struct csv_layout layout = {0};
    csv_layout_add_keys(&layout, "", "", "name,file,line,before_calls,after_calls");
    csv_layout_add_keys(&layout, "", "", change);
    csv_layout_add_keys(&layout, "", "", "evidence,inlined");
    csv_layout_add_keys(&layout, "total_", "/total", change);
    csv_layout_add_keys(&layout, "", "", "label,folded_with");
    csv_put_headings(&layout, out);
    ARRAY_EACH (row, diff->rows)
        csv_put_row(&layout, row_object(diff_metric(diff), row), out);
    csv_layout_free(&layout);
}
