// The page of `hprof diff`. web/diff/model.js describes its data.
#include "analyzer/report/comparison.h"
#include "analyzer/report/html/html.h"
#include "analyzer/report/html/parts.h"

// "146 ms → 12.0 ms"
static struct word word_change(const struct metric *metric, const struct diff_change *change)
{
    return word_format("%s → %s", word_amount(metric, change->amounts[DIFF_BEFORE]).text,
                       word_amount(metric, change->amounts[DIFF_AFTER]).text);
}

static json *change_text(const struct metric *metric, const struct diff_change *change)
{
    AUTO_FREE char *verdict = diff_verdict_text(metric, change);
    AUTO_FREE char *text =
        concat(word_change(metric, change).text, change->verdict == DIFF_SAME ? NULL : ", ", verdict, NULL);
    return json_text(text);
}

static void push_function(const struct diff *diff, const struct diff_row *row, json *list)
{
    static const char *const tones[] = {[DIFF_SAME] = "plain",
                                        [DIFF_LESS] = "cool",
                                        [DIFF_MORE] = "warm",
                                        [DIFF_NEW] = "warm",
                                        [DIFF_GONE] = "cool"};
    const struct profile_function *function = row->function;
    const double *own = row->own.amounts, *total = row->total.amounts;
    int side = row->rows[DIFF_AFTER] ? DIFF_AFTER : DIFF_BEFORE;
    bool has_callees = total[DIFF_BEFORE] > own[DIFF_BEFORE] || total[DIFF_AFTER] > own[DIFF_AFTER];
    AUTO_FREE char *place = words_place(diff->views[side], function, function->file, function->line);
    page_push(list, "name", json_text(profile_label(function)));
    page_push(list, "place", json_text(place));
    page_push(list, "tone", json_text(tones[row->own.verdict]));
    page_push(list, "ownText", change_text(diff_metric(diff), &row->own));
    page_push(list, "ownChange", page_brief(own[DIFF_AFTER] - own[DIFF_BEFORE]));
    page_push(list, "totalText", has_callees ? change_text(diff_metric(diff), &row->total) : NULL);
    page_push(list, "totalChange", page_brief(total[DIFF_AFTER] - total[DIFF_BEFORE]));
}

static json *side_of(const struct diff *diff, int side)
{
    const struct view *view = diff->views[side];
    json *object = json_object_new_object(), *folded = page_list(object, "folded");
    struct owners owners = {.view = view};
    struct view_tree tree = part_stacks(view);
    part_tree(&owners, &tree, MOST_FRAMES, MAX(view->metric->runs, 1), object);
    ARRAY_EACH (function, owners.folded)
        page_push(folded, "name", json_text(profile_label(*function)));
    json_add(object, "rowOf", page_indexes(diff->row_of[side], view->rows.count));
    view_tree_free(&tree);
    owners_free(&owners);
    return object;
}

static void add_figure(const char *label, const char *meaning, const struct metric *metric,
                       const struct diff_change *change, json *data)
{
    AUTO_FREE char *verdict = diff_verdict_text(metric, change);
    part_fact(data, "figures", label, meaning, word_change(metric, change).text, verdict);
}

void html_diff(const struct diff *diff, const char *const labels[DIFF_SIDES], FILE *out)
{
    const struct metric *metric = diff_metric(diff);
    json *data = json_object_new_object(), *functions = page_list(data, "functions");
    AUTO_RESULT result = result_of_diff(diff, labels, true);
    part_result(&result, data);
    part_metric(metric, data);
    part_about(diff->views[DIFF_AFTER]->profile, " after", data);
    add_figure(word_metric(metric).text, "Of one run, before and after.", metric, &diff->whole, data);
    if (metric->index == METRIC_CPU && diff->elapsed.amounts[DIFF_BEFORE] > 0)
        add_figure("Elapsed", "Time on the clock from the start of one run to its end, waiting included.",
                   metric, &diff->elapsed, data);
    json_add(data, "before", side_of(diff, DIFF_BEFORE));
    json_add(data, "after", side_of(diff, DIFF_AFTER));
    ARRAY_EACH (row, diff->rows)
        push_function(diff, row, functions);
    AUTO_FREE char *title =
        concat(part_program_name(diff->views[DIFF_AFTER]->profile), ", before and after", NULL);
    struct output_file plain;
    report_diff_text(diff, labels, false, output_file_open(&plain));
    page_write(&page_assets_diff, title, data, &plain, out);
}
