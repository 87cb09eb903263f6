// The default report and its summary. The limits keep the answer on the first screen.
#include "analyzer/report/events.h"
#include "analyzer/report/sections.h"

enum { FLAT_ROWS = 15, WAITS = 6, LINES = 5, ALL_LINES = 20, SUMMARY_ROWS = 5, MOST_FOR_PLACE = 28 };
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
    static const char *const orders[] = {NULL, "total time", "calls", "time per call", "name"};
    const char *order = orders[view->options.narrowing.order];
    struct word unit = word_unit(view);
    AUTO_FREE char *title = order ? xasprintf("Flat profile, by %s", order)
                            : view->options.narrowing.unit == VIEW_NO_CODE
                                ? xasprintf("Flat profile, by %s", unit.text)
                                : xasprintf("Flat profile, by time in the %s itself%s", unit.text,
                                            view->options.fold ? " and in the libraries that it called" : "");
    words_put_title(out, title);
    AUTO_FREE char *noun = concat(order ? "other " : "smaller ", unit.text, NULL);
    size_t shown = section_flat_table(view, all ? SIZE_MAX : FLAT_ROWS, all, out);
    if (shown < view->rows.count)
        fprintf(out, "  (%s not shown: --all)\n", word_plural(view->rows.count - shown, noun).text);
    size_t looked_at = 0;
    bool has_inexact = false;
    ARRAY_EACH (row, view->rows)
        if (!row->hidden && looked_at++ < shown)
            has_inexact |= row->function->counted && !row->function->calls_exact;
    bool has_counts = false;
    ARRAY_EACH (function, view->profile->functions)
        has_counts |= function->counted;
    const char *on_calls = !has_counts   ? "; calls: compile with -pg to count them"
                           : has_inexact ? "; +: plus inlined calls, not counted"
                                         : NULL;
    AUTO_FREE char *legend =
        concat("total: with all that it called; ±: 95% interval, in points", on_calls, NULL);
    words_put_wrapped(out, "  ", legend);
}

// Amdahl's law: if a part with the share p took no time, the whole would be 1 / (1 - p) times as fast.
static void put_best_gain(const struct view *view, FILE *out)
{
    enum { MOST_FOR_NAME = 24, MOST_MARGIN = 20 };
    const struct view_row *top = NULL;
    ARRAY_EACH (row, view->rows)
        if (row->function->kind == PROFILE_NAMED && row->own.ns > (top ? top->own.ns : 0))
            top = row;
    // A selection is not the whole program, and a few samples give no figure worth a sentence.
    bool leaves_out_waiting = view->profile->waiting && !view->profile->is_wall;
    if (!top || view->derived || view->profile->ranking || leaves_out_waiting ||
        view_margin(view, &top->own) > MOST_MARGIN)
        return;
    double percent = view_percent(view, top->own.ns), gain = 100 / (100 - percent);
    AUTO_FREE char *name = words_cut_name(top->function->name, MOST_FOR_NAME);
    AUTO_FREE char *text =
        percent >= 99.5 ? xasprintf("%s has nearly all the time, so nothing else limits the speedup.", name)
                        : xasprintf("fixing %s (%s) can give at most about a %.*fx speedup.", name,
                                    word_percent(percent).text, (gain < 9.95) + (gain < 1.195), gain);
    words_put_wrapped(out, "  Amdahl's law: ", text);
}

static void put_lines(const struct view *view, const char *title, bool is_section, FILE *out)
{
    size_t count = 0;
    int place_width = 0;
    bool is_stale = false;
    for (; count < MIN(view->lines.count, view->options.source_lines); count++) {
        const struct view_line *line = &view->lines.items[count];
        if (count && view_share(view, &line->own) < view->options.min_percent)
            break;
        AUTO_FREE char *place =
            words_place(view, view->rows.items[line->row].function, line->file, line->line);
        place_width = MAX(place_width, words_width(place));
        is_stale |= line->is_stale;
    }
    AUTO_FREE char *heading = concat(
        title, is_stale ? " (the source is newer than the program: lines may have moved)" : NULL, NULL);
    if (count && is_section)
        words_put_title(out, heading);
    else if (count)
        words_put_wrapped(out, "", heading);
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
    // Ranked by an event, the table of events and a tree stand in for the flat profile and the graph.
    const struct profile_event *ranking = view->profile->ranking;
    options.top_down |= ranking && !options.bottom_up && !view_groups(&view->options.narrowing);
    if (!ranking || ranking == view->profile->waiting)
        section_waits(view, options.all ? SIZE_MAX : WAITS, out);
    section_events(view, options.all ? SIZE_MAX : FLAT_ROWS, out);
    if (!ranking)
        put_flat_profile(view, options.all, out);
    put_best_gain(view, out);
    section_regions(view, options.all ? SIZE_MAX : FLAT_ROWS, out);
    const struct view_narrowing *narrowing = &view->options.narrowing;
    if (!view_groups(narrowing))
        put_lines(view, "Costliest lines", true, out);
    if (view->profile->rank_count > 1 && !view->derived)
        section_ranks(view, options.all ? SIZE_MAX : FLAT_ROWS, options.all, out);
    if (options.top_down)
        section_tree(view, false, options.all, out);
    if (options.bottom_up)
        section_tree(view, true, options.all, out);
    if (!options.top_down && !options.bottom_up && !view_groups(narrowing))
        section_graph(view, options.all, out);
}

void report_summary(const struct view *view, FILE *out)
{
    section_header(view, out);
    if (view->profile->samples) {
        section_flat_table(view, SUMMARY_ROWS, false, out);
        put_lines(view, "Costliest line", false, out);
    }
    section_regions(view, SUMMARY_ROWS, out);
    section_events(view, SUMMARY_ROWS, out);
    section_waits(view, SUMMARY_ROWS, out);
}
