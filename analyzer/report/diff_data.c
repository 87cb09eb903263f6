// A comparison as JSON and as CSV.
#include "analyzer/report/comparison.h"
#include "analyzer/report/json_writer.h"
#include "analyzer/report/words.h"
#include "analyzer/util/csv.h"

#include <math.h>

static const char *const evidence_names[] = {"time", "calls", "other functions", "total", "parts"};

static const char *inlined_side(const struct diff_row *row)
{
    return row->inlined[DIFF_AFTER] ? "after" : row->inlined[DIFF_BEFORE] ? "before" : NULL;
}

static json *change_object(json *object, const struct diff_change *change)
{
    json_add(object, "before_seconds", json_seconds(change->ns[DIFF_BEFORE]));
    json_add(object, "after_seconds", json_seconds(change->ns[DIFF_AFTER]));
    json_add(object, "ratio", json_real(change->ratio.value));
    json_add(object, "ratio_low", json_real(change->ratio.low));
    json_add(object, "ratio_high", json_real(change->ratio.high));
    json_add(object, "verdict", json_text(diff_verdict_name(change->verdict)));
    json_add(object, "evidence", json_text(evidence_names[change->evidence]));
    return object;
}

static json *row_object(const struct diff_row *row)
{
    json *object = json_object_new_object();
    json_add(object, "name", json_text(row->function->name));
    json_add(object, "symbol", json_text(row->function->symbol));
    json_add(object, "file", json_text(row->function->file));
    json_add(object, "line", json_count_if(row->function->line, row->function->line));
    json_add(object, "before_calls", json_real(row->calls[DIFF_BEFORE]));
    json_add(object, "after_calls", json_real(row->calls[DIFF_AFTER]));
    change_object(object, &row->own);
    json_add(object, "inlined", json_text(inlined_side(row)));
    json_add(object, "total", change_object(json_object_new_object(), &row->total));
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
    json *notes = json_object_new_array();
    ARRAY_EACH (note, diff->notes)
        json_object_array_add(notes, json_text(*note));
    json_put_field("notes", notes, out);
    json_put_field("cpu", change_object(json_object_new_object(), &diff->whole), out);
    json_put_field("elapsed", change_object(json_object_new_object(), &diff->elapsed), out);
    json_begin_list("functions", out);
    for (size_t i = 0; i < diff->rows.count; i++)
        json_put_item(i, row_object(&diff->rows.items[i]), out);
    json_end_list(diff->rows.count, out);
    json_end(out);
}

static void put_cells(struct csv *csv, const struct diff_change *change)
{
    double numbers[] = {change->ns[DIFF_BEFORE] / 1e9, change->ns[DIFF_AFTER] / 1e9, change->ratio.value,
                        change->ratio.low, change->ratio.high};
    for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
        csv_number(csv, numbers[i]);
    csv_text(csv, diff_verdict_name(change->verdict));
}

void report_diff_csv(const struct diff *diff, FILE *out)
{
    fputs("name,file,line,before_calls,after_calls,before_seconds,after_seconds,ratio,ratio_low,ratio_high,"
          "verdict,"
          "evidence,inlined,total_before_seconds,total_after_seconds,total_ratio,total_ratio_low,total_ratio_"
          "high,"
          "total_verdict\n",
          out);
    struct csv csv = {.out = out};
    ARRAY_EACH (row, diff->rows) {
        csv_text(&csv, row->function->name);
        csv_text(&csv, row->function->file);
        csv_number(&csv, row->function->line ? row->function->line : NAN);
        for (int side = 0; side < DIFF_SIDES; side++)
            csv_number(&csv, row->calls[side]);
        put_cells(&csv, &row->own);
        csv_text(&csv, evidence_names[row->own.evidence]);
        csv_text(&csv, inlined_side(row));
        put_cells(&csv, &row->total);
        csv_end_row(&csv);
    }
}
