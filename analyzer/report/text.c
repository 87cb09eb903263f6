// The default report and its summary. The limits keep the answer on the first screen.
#include "analyzer/report/sections.h"

enum { FLAT_ROWS = 15, LINES = 5, ALL_LINES = 20, SUMMARY_ROWS = 5, MOST_FOR_PLACE = 28 };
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

static void put_flat_profile(const struct view *view, bool all, FILE *out)
{
    fputs(view->options.fold
              ? "\nFlat profile, by time in the function itself and in the libraries that it called\n"
              : "\nFlat profile, by time in the function itself\n",
          out);
    size_t shown = section_flat_table(view, all ? SIZE_MAX : FLAT_ROWS, all, out);
    if (shown < view->rows.count)
        fprintf(out, "  (%s not shown: --all)\n",
                word_plural(view->rows.count - shown, "smaller function").text);
    fputs("  total: with all that it called; ±: 95% interval, in points", out);
    size_t looked_at = 0;
    bool has_inexact = false;
    ARRAY_EACH (row, view->rows)
        if (!row->hidden && looked_at++ < shown)
            has_inexact |= row->function->counted && !row->function->calls_exact;
    fputs(has_inexact ? "; +: plus inlined calls, not counted\n" : "\n", out);
}

static void put_lines(const struct view *view, const char *title, FILE *out)
{
    size_t count = 0;
    int place_width = 0;
    bool is_stale = false;
    for (; count < MIN(view->lines.count, view->options.source_lines); count++) {
        const struct view_line *line = &view->lines.items[count];
        if (count && view_percent(view, line->own.ns) < view->options.min_percent)
            break;
        AUTO_FREE char *place =
            words_place(view, view->rows.items[line->row].function, line->file, line->line);
        place_width = MAX(place_width, words_width(place));
        is_stale |= line->is_stale;
    }
    if (count)
        fprintf(out, "%s%s\n", title,
                is_stale ? " (the source is newer than the program: lines may have moved)" : "");
    for (size_t i = 0; i < count; i++)
        section_line(view, &view->lines.items[i], MIN(place_width, MOST_FOR_PLACE), out);
}

void report_text(const struct view *view, struct report_options options, FILE *out)
{
    section_header(view, out);
    if (options.processes)
        section_processes(view, out);
    if (options.threads)
        section_threads(view, out);
    put_flat_profile(view, options.all, out);
    put_lines(view, "\nCostliest lines", out);
    if (view->profile->rank_count > 1)
        section_ranks(view, options.all ? SIZE_MAX : FLAT_ROWS, options.all, out);
    section_graph(view, options.all, out);
}

void report_summary(const struct view *view, FILE *out)
{
    section_header(view, out);
    if (view->profile->samples) {
        section_flat_table(view, SUMMARY_ROWS, false, out);
        put_lines(view, "Costliest line", out);
    }
}
