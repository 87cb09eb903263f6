// Each command's result as text.
#include "analyzer/report/text.h"
#include "analyzer/report/comparison.h"
#include "analyzer/report/grades.h"
#include "analyzer/report/report.h"

enum { LINES = 5, ALL_LINES = 20 };
static const double least_percent = 0.5;

struct view_options report_text_view(bool all, bool expand)
{
    return (struct view_options){.fold = !expand,
                                 .min_percent = all ? 0 : least_percent,
                                 .min_rows = 10,
                                 .source_lines = all ? ALL_LINES : LINES};
}

struct view_options report_summary_view(void)
{
    return (struct view_options){.fold = true, .min_percent = least_percent, .source_lines = 1};
}

void text_put_list(const char *lead, const text_list *list, FILE *out)
{
    ARRAY_EACH (text, *list)
        words_put_wrapped(out, lead, *text);
}

void text_put_header(const struct result *result, const char *note_lead, FILE *out)
{
    text_put_list("", &result->facts, out);
    text_put_list(note_lead, &result->notes, out);
    ARRAY_EACH (warning, result->warnings)
        words_put_warning(out, *warning);
}

void report_text(const struct view *view, struct report_options options, FILE *out)
{
    options.room = words_room(out);
    AUTO_RESULT result = result_of_report(view, options);
    text_put_header(&result, "", out);
    ARRAY_EACH (table, result.tables) {
        text_put_table(*table, out);
        if (result.headline && strcmp((*table)->id, "flat") == 0)
            words_put_wrapped(out, "  ", result.headline);
    }
    if (options.loops || options.locks)
        return;
    if (options.top_down)
        text_put_tree(view, false, options.all, out);
    if (options.bottom_up)
        text_put_tree(view, true, options.all, out);
    if (!options.top_down && !options.bottom_up && !view_groups(&view->options.narrowing))
        text_put_graph(view, options.all, out);
}

void report_summary(const struct view *view, FILE *out)
{
    AUTO_RESULT result = result_of_summary(view, words_room(out));
    text_put_header(&result, "", out);
    ARRAY_EACH (table, result.tables)
        text_put_table(*table, out);
}

void report_diff_text(const struct diff *diff, const char *const labels[DIFF_SIDES], bool all, FILE *out)
{
    AUTO_RESULT result = result_of_diff(diff, labels, all);
    text_put_header(&result, "Note: ", out);
    text_put_table(result.tables.items[0], out);
    fputc('\n', out);
    words_put_wrapped(out, "", result.headline);
    text_put_list("", &result.advice, out);
}

void report_scale_text(const struct scale *scale, bool all, FILE *out)
{
    AUTO_RESULT result = result_of_scale(scale, all);
    text_put_header(&result, "", out);
    ARRAY_EACH (table, result.tables) {
        text_put_table(*table, out);
        if (strcmp((*table)->id, "miss-rates") != 0)
            text_put_plot(scale, *table, strcmp((*table)->id, "calls") == 0 ? NULL : scale_metric(scale),
                          out);
    }
    fputc('\n', out);
    text_put_list("", &result.advice, out);
    if (result.headline) {
        fputc('\n', out);
        words_put_wrapped(out, "", result.headline);
    }
}

void report_class_text(const struct class_table *table, FILE *out)
{
    AUTO_RESULT result = result_of_class(table);
    text_put_table(result.tables.items[0], out);
    text_put_list("Note: ", &result.notes, out);
}
