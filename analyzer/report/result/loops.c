// The hottest loops, with a verdict on each.
#include "analyzer/view/loops.h"
#include "analyzer/report/result/sections.h"

#include <math.h>

static void add_remark(char **text, const char *first, const char *second)
{
    *text = reconcat(*text, *text, **text ? "; " : "", first, second, NULL);
}

// A long C++ name loses its namespace and class first. The caller frees it.
static char *cut_callee(const char *name)
{
    enum { MOST_FOR_CALLEE = 24 };
    const char *start = name;
    int depth = 0;
    for (const char *at = name; *at && words_width(name) > MOST_FOR_CALLEE; at++) {
        depth += (*at == '<') - (*at == '>');
        if (depth == 0 && at[0] == ':' && at[1] == ':')
            start = at + 2;
    }
    return words_shorten(start, MOST_FOR_CALLEE, false);
}

char *loop_remarks(const struct profile_loop *loop)
{
    char *text = xstrdup("");
    if (loop->partial_bits)
        add_remark(&text, word_format("partly %u-bit", loop->partial_bits).text, NULL);
    for (unsigned cost = 1; cost <= loop->costs; cost <<= 1)
        if (loop->costs & cost)
            add_remark(&text, profile_loop_cost_name(cost), NULL);
    if (loop->callee) {
        AUTO_FREE char *name = cut_callee(loop->callee);
        AUTO_FREE char *names =
            concat(name, loop->has_more_callees || loop->calls_pointer ? ", ..." : "", NULL);
        add_remark(&text, "calls ", names);
    } else if (loop->calls_pointer) {
        add_remark(&text, "calls through a pointer", NULL);
    }
    if (loop->has_inner)
        add_remark(&text, "outer loop", NULL);
    return text;
}

struct word word_loop_width(const struct profile_loop *loop)
{
    return loop->vector_bits ? word_format("%u-bit", loop->vector_bits) : word_format("scalar");
}

// With less than an operation in each trip, the rate says nothing about the loop.
static bool has_rate(const struct view_loop *entry)
{
    return entry->flops_per_ns > 0 && entry->loop->flops >= (double)entry->loop->trips;
}

static void add_loop(struct table *table, const struct view *view, const struct view_loop *entry)
{
    const struct profile_loop *loop = entry->loop;
    const struct profile_function *function = &view->profile->functions.items[loop->function];
    AUTO_FREE char *remarks = loop_remarks(loop);
    double trips = entry->is_counted ? (double)loop->trips / (double)loop->entries : NAN;
    double rate = has_rate(entry) ? entry->flops_per_ns : NAN;
    table_add_row(table, view->row_of_function[loop->function]);
    table_add_share(table, view, &entry->own, view_is_estimated(view));
    table_add_cell(table, view_share(view, &entry->total),
                   word_percent(view_share(view, &entry->total)).text);
    table_add_cell(table, trips, isnan(trips) ? "" : word_mean_count(trips).text);
    table_add_cell(table, entry->trip_ns, word_short_duration(entry->trip_ns).text);
    table_add_cell(table, rate, isnan(rate) ? "" : word_format("%.*f", 1 + (rate < 0.995), rate).text);
    table_add_cell(table, loop->vector_bits, word_loop_width(loop).text)->style =
        loop->vector_bits ? STYLE_BOLD : STYLE_PLAIN;
    table_add_text(table, remarks);
    struct cell *name = table_add_text(table, profile_label(function));
    name->detail = words_place(view, function, loop->file, loop->line);
    name->needs_detail = true;
    name->style = function->is_library ? STYLE_CYAN : STYLE_BOLD;
}

void section_loops(struct result *result, const struct view *view, struct table_limits limits)
{
    view_loop_list loops = view_loops(view);
    bool is_counted = false, has_flops = false;
    size_t count = 0;
    for (; count < MIN(loops.count, limits.rows); count++) {
        const struct view_loop *loop = &loops.items[count];
        if (count >= view->options.min_rows && view_share(view, &loop->own) < view->options.min_percent)
            break;
        is_counted |= loop->is_counted;
        has_flops |= has_rate(loop);
    }
    const struct column columns[] = {
        {"share", CELL_WORD, .gap = 1, .width = 9,
         .help = "With all that it calls, but without inner loops."},
        {"total", .gap = 1, .drop_order = 1, .help = "With the loops in it and in what it calls."},
        {"trips", .gap = 1, .width = 7, .is_hidden = !is_counted,
         .help = "Of the machine's loop, each time that it is entered."},
        {"per trip", .gap = 1, .is_hidden = !is_counted, .help = "Its total time, divided by its trips."},
        {"GFLOP/s", .gap = 1, .is_hidden = !has_flops,
         .help = "Billions of floating-point operations in each second of CPU time."},
        {"width", CELL_WORD, .gap = 2, .width = 7, .help = "Of its arithmetic."},
        {"stands out", CELL_TEXT, .gap = 1, .most_width = 22},
        {"loop", CELL_FUNCTION, .gap = 2},
        {0}};
    if (count) {
        struct table *table = result_add_table(
            result, "loops",
            xasprintf("Loops, by %s outside their inner loops", word_metric_noun(view->metric).text),
            limits.all);
        table_add_columns(table, columns);
        for (size_t i = 0; i < count; i++)
            add_loop(table, view, &loops.items[i]);
        table_omit(table, loops.count - count, "smaller loop");
        text_list_add(&table->legend, "total: with inner loops; width: of its arithmetic; %s",
                      is_counted ? "trips: of the machine's loop, for each entry"
                                 : "to count trips, build with `hprof instrument`");
    }
    free(loops.items);
}
