// The page of `hprof diff`. web/diff/model.js describes its data.
#include "analyzer/report/comparison.h"
#include "analyzer/report/html/html.h"
#include "analyzer/report/html/parts.h"
#include "analyzer/report/words.h"

static void push_change(const struct diff *diff, const struct diff_change *change, json *list)
{
    static const char *const evidence[] = {"", "calls", "witnesses", "total", ""};
    page_push(list, "before", page_whole(change->amounts[DIFF_BEFORE]));
    page_push(list, "after", page_whole(change->amounts[DIFF_AFTER]));
    page_push(list, "ratio", page_interval(change->ratio));
    page_push(list, "verdict", json_text(diff_verdict_name(diff_metric(diff), change->verdict)));
    page_push(list, "evidence", json_text(evidence[change->evidence]));
}

static void push_function(const struct diff *diff, const struct diff_row *row, json *list)
{
    const struct profile_function *function = row->function;
    int side = row->rows[DIFF_AFTER] ? DIFF_AFTER : DIFF_BEFORE;
    AUTO_FREE char *place = words_place(diff->views[side], function, function->file, function->line);
    page_push(list, "name", json_text(function->name));
    page_push(list, "place", json_text(place));
    page_push(list, "callsBefore", json_real(row->calls[DIFF_BEFORE]));
    page_push(list, "callsAfter", json_real(row->calls[DIFF_AFTER]));
    page_push(list, "inlined",
              json_text(row->inlined[DIFF_AFTER]    ? "after"
                        : row->inlined[DIFF_BEFORE] ? "before"
                                                    : ""));
}

static json *side_of(const struct diff *diff, int side, const char *label)
{
    const struct view *view = diff->views[side];
    json *object = json_object_new_object();
    json_add(object, "label", json_text(label));
    part_run(view, NULL, object);
    struct owners owners = owners_start(view, object);
    part_tree(&owners, object);
    owners_free(&owners);
    json_add(object, "rowOf", page_indexes(diff->row_of[side], view->rows.count));
    return object;
}

void html_diff(const struct diff *diff, const char *const labels[DIFF_SIDES], FILE *out)
{
    json *data = json_object_new_object();
    json_add(data, "before", side_of(diff, DIFF_BEFORE, labels[DIFF_BEFORE]));
    json_add(data, "after", side_of(diff, DIFF_AFTER, labels[DIFF_AFTER]));
    push_change(diff, &diff->whole, page_list(data, "whole"));
    json *functions = page_list(data, "functions"), *own = page_list(data, "own"),
         *total = page_list(data, "total");
    ARRAY_EACH (row, diff->rows) {
        push_function(diff, row, functions);
        push_change(diff, &row->own, own);
        push_change(diff, &row->total, total);
    }
    push_change(diff, &diff->elapsed, page_list(data, "elapsed"));
    json *notes = page_list(data, "notes");
    ARRAY_EACH (note, diff->notes)
        page_push(notes, "text", json_text(*note));
    AUTO_FREE char *title =
        concat(part_program_name(diff->views[DIFF_AFTER]->profile), ", before and after", NULL);
    struct output_file plain;
    report_diff_text(diff, labels, false, output_file_open(&plain));
    page_write(&page_assets_diff, title, data, &plain, out);
}
