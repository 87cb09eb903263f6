// The flat profile, the costliest lines and the regions.
#include "analyzer/report/result/sections.h"
#include "analyzer/util/pair_map.h"

#include <math.h>

enum { BAR, SHARE, SELF, LIBRARIES, TOTAL, TOTAL_SHARE, CALLS, PER_CALL, FUNCTION };

static void add_flat_columns(struct table *table, const struct view *view)
{
    bool estimated = view_is_estimated(view),
         has_calls = !view_groups(&view->options.narrowing) && profile_has_counts(view->profile);
    struct word unit = word_unit(view);
    const struct column columns[] = {
        [BAR] = {"", CELL_BAR, .width = 8},
        [SHARE] = {"share", CELL_WORD, .gap = 1, .width = 9},
        [SELF] = {"self", .gap = 1, .width = 7},
        [LIBRARIES] = {estimated ? "~libraries" : "libraries", .gap = 1, .width = 10,
                       .is_hidden = !view->options.fold},
        [TOTAL] = {estimated ? "~total" : "total", .gap = 2, .width = 7},
        [TOTAL_SHARE] = {"share", CELL_WORD, .gap = 1, .width = 9, .drop_order = 1},
        [CALLS] = {"calls ", .gap = 1, .width = 8, .is_hidden = !has_calls},
        [PER_CALL] = {" per call", .width = 8, .is_hidden = !has_calls, .drop_order = 2},
        [FUNCTION] = {unit.text, CELL_FUNCTION, .gap = 2},
        {0}};
    table_add_columns(table, columns);
}

static void add_flat_row(struct table *table, const struct view *view, const struct view_row *row)
{
    const struct profile_function *function = row->function;
    bool estimated = view_is_estimated(view), has_library = row->own.amount > row->self.amount;
    double calls = (double)function->calls;
    table_add_row(table, row - view->rows.items);
    table_add_cell(table, view_share(view, &row->own), "");
    table_add_share(table, view, &row->own, estimated && has_library);
    table_add_amount(table, view->metric, row->self.amount);
    table_add_amount(table, view->metric, has_library ? row->own.amount - row->self.amount : NAN);
    table_add_cell(table, row->total.amount,
                   word_total(view->metric, row->total.amount, row->function->is_cut_short).text);
    table_add_share(table, view, &row->total, estimated)->style = STYLE_PLAIN;
    if (function->counted)
        table_add_cell(
            table, calls,
            word_format("%s%c", word_count(function->calls).text, function->calls_exact ? ' ' : '+').text);
    else
        table_add_text(table, function->was_inlined ? "inlined " : "");
    table_add_amount(table, view->metric, view_cost_per_call(view, row));
    table_add_function(table, view, row);
}

static char *flat_title(const struct view *view)
{
    const struct view_narrowing *narrowing = &view->options.narrowing;
    struct word noun = word_metric_noun(view->metric);
    switch (narrowing->order) {
    case VIEW_BY_TOTAL:
        return xasprintf("Flat profile, by total %s", noun.text);
    case VIEW_BY_COST_PER_CALL:
        return xasprintf("Flat profile, by %s per call", noun.text);
    case VIEW_BY_CALLS:
    case VIEW_BY_NAME:
        return xasprintf("Flat profile, by %s", narrowing->order == VIEW_BY_NAME ? "name" : "calls");
    default:
        break;
    }
    if (narrowing->unit == VIEW_NO_CODE)
        return xasprintf("Flat profile, by %s", word_unit(view).text);
    return xasprintf("Flat profile, by %s in the %s itself%s", noun.text, word_unit(view).text,
                     view->options.fold ? " and in the libraries that it called" : "");
}

static void explain_flat(struct table *table, const struct view *view)
{
    bool is_by_own = view->options.narrowing.order == VIEW_BY_OWN, has_inexact = false;
    table_omit(table, view->rows.count - table->rows.count,
               word_format("%s %s", is_by_own ? "smaller" : "other", word_unit(view).text).text);
    ARRAY_EACH (row, table->rows) {
        const struct profile_function *function = view->rows.items[row->subject].function;
        has_inexact |= function->counted && !function->calls_exact;
    }
    const char *advice = view->profile->counting_advice;
    AUTO_FREE char *calls = profile_has_counts(view->profile) || view->options.narrowing.span.to_ns
                                ? xstrdup(has_inexact ? "; +: plus inlined calls, not counted" : "")
                                : concat(advice ? "; calls: " : "", advice, " to count them", NULL);
    text_list_add(&table->legend, "total: with all that it called%s%s",
                  metric_is_exact(view->metric) ? "" : "; ±: 95% interval, in points", calls);
}

static void explain_cut_totals(struct table *table, const struct view *view)
{
    bool any = false;
    ARRAY_EACH (row, table->rows)
        any |= view->rows.items[row->subject].function->is_cut_short;
    if (any)
        text_list_add(&table->legend, "%s", CUT_SHORT_LEGEND);
}

void section_flat(struct result *result, const struct view *view, struct table_limits limits,
                  bool is_explained)
{
    struct table *table =
        result_add_table(result, "flat", is_explained ? flat_title(view) : NULL, limits.all);
    add_flat_columns(table, view);
    ARRAY_EACH (row, view->rows)
        if (!row->hidden && table->rows.count < limits.rows)
            add_flat_row(table, view, row);
    if (is_explained)
        explain_flat(table, view);
    explain_cut_totals(table, view);
}

static void add_line(struct table *table, const struct view *view, const struct view_line *line)
{
    enum { MOST_FOR_LIBRARY = 26 };
    const struct profile_function *function = view->rows.items[line->row].function;
    AUTO_FREE char *place = words_place(view, function, line->file, line->line);
    table_add_row(table, line->row);
    table_add_share(table, view, &line->own, view_is_estimated(view) && line->library);
    table_add_text(table, place);
    struct cell *code = table_add_text(table, line->text ?: profile_label(function));
    code->kind = line->text ? CELL_TEXT : CELL_NAME;
    if (line->library && line->library_amount >= line->own.amount / 3) {
        // The end of a long label is its parameters, which do not say what was called.
        const char *label = profile_label(line->library);
        AUTO_FREE char *library = words_shorten(
            words_width(label) > MOST_FOR_LIBRARY ? line->library->name : label, MOST_FOR_LIBRARY, true);
        code->detail = concat("in ", library, NULL);
        code->needs_detail = true;
    }
}

typedef ARRAY(struct view_line) line_list;

static int by_falling_cost(const void *left, const void *right)
{
    const struct view_line *a = left, *b = right;
    return COMPARE(b->own.amount, a->own.amount) ?: COMPARE(a->id, b->id);
}

// The view keeps apart the functions that share a line, such as a lambda and the one around it. Here the
// costliest of them stands for all, and a line's id is its place in the view's order.
static line_list whole_lines(const struct view *view)
{
    line_list lines = {0};
    struct pair_map indexes = {0};
    ARRAY_EACH (part, view->lines) {
        uint32_t index = pair_map_intern(&indexes, (uintptr_t)part->file, part->line, lines.count);
        if (index < lines.count)
            cost_add(&lines.items[index].own, part->own);
        else
            ARRAY_PUSH(lines, *part);
        lines.items[index].id = index;
    }
    pair_map_free(&indexes);
    ARRAY_SORT(lines, by_falling_cost);
    return lines;
}

void section_lines(struct result *result, const struct view *view, bool follows_on)
{
    static const struct column columns[] = {{"share", CELL_WORD, .gap = 1, .width = 9},
                                            {"line", CELL_NAME, .gap = 1, .width = 1, .most_width = 28},
                                            {"code", CELL_TEXT, .gap = 2},
                                            {0}};
    line_list whole = whole_lines(view);
    AUTO_FREE struct view_line *lines = whole.items;
    size_t count = 0;
    bool is_stale = false;
    for (; count < MIN(whole.count, view->options.source_lines); count++) {
        const struct view_line *line = &lines[count];
        if (line->own.amount == 0 || (count && view_share(view, &line->own) < view->options.min_percent))
            break;
        is_stale |= line->is_stale;
    }
    if (!count)
        return;
    char *title =
        concat(follows_on ? "Costliest line" : "Costliest lines",
               is_stale ? " (the source is newer than the program: lines may have moved)" : NULL, NULL);
    struct table *table = result_add_table(result, "lines", title, false);
    table->follows_on = follows_on;
    table->explains_itself = true;
    table_add_columns(table, columns);
    for (size_t i = 0; i < count; i++)
        add_line(table, view, &lines[i]);
}

static int by_elapsed_time(const void *left, const void *right)
{
    const struct profile_region *a = left, *b = right;
    return COMPARE(b->elapsed_ns, a->elapsed_ns) ?: strcmp(a->name, b->name);
}

static void add_region(struct table *table, const struct view *view, const struct profile_region *region)
{
    const struct view_row *row = &view->rows.items[view->row_of_function[region->function]];
    const struct profile_function *function = row->function;
    double ns = region->elapsed_ns > 0 ? region->elapsed_ns : NAN;
    table_add_row(table, row - view->rows.items);
    table_add_share(table, view, &row->total, false)->style = STYLE_PLAIN;
    table_add_amount(table, view->metric, row->total.amount);
    table_add_count(table, function->counted, function->calls);
    table_add_duration(table, ns);
    table_add_duration(table, function->counted ? ns / (double)function->calls : NAN);
    table_add_text(table, region->name);
}

void section_regions(struct result *result, const struct view *view, struct table_limits limits)
{
    const char *amount = view->metric->index == METRIC_CPU ? "CPU" : view->metric->name;
    const struct column columns[] = {
        {"share", CELL_WORD, .gap = 1, .width = 9},
        {amount, .gap = 1, .width = MAX(words_width(amount), 8)},
        {"entries", .gap = 1, .width = 12, .help = "How often the program entered the region."},
        {"elapsed", .gap = 1, .width = 8, .help = "Time on the clock inside it, summed over threads."},
        {"per entry", .gap = 1},
        {"region", CELL_TEXT, .gap = 2},
        {0}};
    ARRAY(struct profile_region) regions = {0};
    ARRAY_EACH (region, view->profile->regions)
        if (view->row_of_function[region->function] != PROFILE_NONE)
            ARRAY_PUSH(regions, *region);
    if (!regions.count)
        return;
    ARRAY_SORT(regions, by_elapsed_time);
    struct table *table = result_add_table(
        result, "regions", xstrdup("Regions (elapsed time is measured, not sampled)"), limits.all);
    table_add_columns(table, columns);
    for (size_t i = 0; i < MIN(regions.count, limits.rows); i++)
        add_region(table, view, &regions.items[i]);
    table_omit(table, regions.count - table->rows.count, "shorter region");
    free(regions.items);
}
