// The call graph, in the notation of gprof, which textbooks teach and gprof2dot parses. That parser needs a
// count on every line, cycles to be marked, and the form feed at the end. It is of no use without counts,
// so then their column is left out.
#include "analyzer/report/shorten.h"
#include "analyzer/report/text.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>

static const char rule[] = "-----------------------------------------------\n";

struct graph {
    const struct view *view;
    FILE *out;
    bool all, has_counts;
    struct terminal terminal;
    int room, decimals, count_width;
    double scale; // The amount that is written as 1.
};

static void put_name(const struct graph *graph, const struct view_row *row, int column)
{
    char tail[48];
    int length = row->cycle ? snprintf(tail, sizeof tail, " <cycle %" PRIu32 ">", row->cycle) : 0;
    length += snprintf(tail + length, sizeof tail - length, row->hidden ? " (%" PRIu32 ")" : " [%" PRIu32 "]",
                       row->graph_index);
    AUTO_FREE char *name =
        shorten_row_name(graph->view, row, graph->all ? INT_MAX : graph->room - column - length);
    fprintf(graph->out, "%s%s\n", name, tail);
}

static int put_amounts(const struct graph *graph, double own, double total)
{
    return fprintf(graph->out, " %7.*f %9.*f", graph->decimals, own / graph->scale, graph->decimals,
                   MAX(total - own, 0) / graph->scale);
}

static void put_arc(const struct graph *graph, const struct view_arc *arc, uint32_t other_end)
{
    const struct view_row *callee = &graph->view->rows.items[arc->callee],
                          *other = &graph->view->rows.items[other_end];
    int width = graph->count_width, column = fprintf(graph->out, "%12s", "");
    bool is_inside_cycle = callee->cycle && callee->cycle == graph->view->rows.items[arc->caller].cycle;
    if (!graph->has_counts) {
        column += arc->caller == arc->callee ? fprintf(graph->out, "%18s", "")
                                             : put_amounts(graph, arc->own, arc->total);
        column += fprintf(graph->out, " ");
    } else if (arc->caller == arc->callee || (is_inside_cycle && view_is_estimated(graph->view))) {
        column += fprintf(graph->out, "%18s %*" PRIu64 " %*s", "", width, arc->calls, width, "");
    } else {
        column += put_amounts(graph, arc->own, arc->total);
        column += fprintf(graph->out, " %*" PRIu64 "/%-*" PRIu64, width, arc->calls, width,
                          callee->function->calls - callee->recursive_calls);
    }
    put_name(graph, other, column + fprintf(graph->out, "     "));
}

// "12", or "12+3" where 3 more were recursive.
static int put_calls(const struct graph *graph, bool counted, uint64_t calls, uint64_t recursive)
{
    int width = graph->count_width;
    if (!graph->has_counts)
        return fprintf(graph->out, "  ");
    if (!counted)
        return fprintf(graph->out, " %*s %*s ", width, "", width, "");
    if (!recursive)
        return fprintf(graph->out, " %*" PRIu64 " %*s ", width, calls, width, "");
    return fprintf(graph->out, " %*" PRIu64 "+%-*" PRIu64 " ", width, calls - recursive, width, recursive);
}

static int put_index(const struct graph *graph, size_t number, double total)
{
    char index[24];
    snprintf(index, sizeof index, "[%zu]", number);
    return fprintf(graph->out, "%-6s %5.1f", index, view_percent(graph->view, total));
}

// An entry must start with a caller, so the costliest is listed even if it has no entry of its own.
static void put_callers(const struct graph *graph, const struct view_row *row)
{
    const struct view *view = graph->view;
    if (!row->callers.count)
        fprintf(graph->out, "%*s<spontaneous>\n", graph->has_counts ? 37 + 2 * graph->count_width : 36, "");
    for (uint32_t i = 0; i < row->callers.count; i++) {
        const struct view_arc *arc = &view->arcs.items[view->arcs_by_callee[row->callers.first + i]];
        if (!view->rows.items[arc->caller].hidden || i + 1 == row->callers.count)
            put_arc(graph, arc, arc->caller);
    }
}

static void put_entry(const struct graph *graph, const struct view_row *row)
{
    put_callers(graph, row);
    fputs(terminal_style(graph->terminal, STYLE_BOLD), graph->out);
    int column = put_index(graph, row->graph_index, row->total.amount);
    column += put_amounts(graph, row->own.amount, row->total.amount);
    column += put_calls(graph, row->function->counted, row->function->calls, row->recursive_calls);
    put_name(graph, row, column);
    fputs(terminal_style(graph->terminal, STYLE_PLAIN), graph->out);
    for (uint32_t i = 0; i < row->callees.count; i++) {
        const struct view_arc *arc = &graph->view->arcs.items[row->callees.first + i];
        if (!graph->view->rows.items[arc->callee].hidden)
            put_arc(graph, arc, arc->callee);
    }
    fputs(rule, graph->out);
}

static void put_cycle(const struct graph *graph, uint32_t number)
{
    const struct view *view = graph->view;
    const struct view_cycle *cycle = &view->cycles[number];
    const uint32_t *members = &view->cycle_members[cycle->members.first];
    if (view->rows.items[members[0]].hidden)
        return;
    put_index(graph, view->rows.count + number, cycle->total);
    put_amounts(graph, cycle->own, cycle->total);
    put_calls(graph, true, cycle->calls, cycle->inner_calls);
    fprintf(graph->out, "<cycle %" PRIu32 " as a whole> [%zu]\n", number, view->rows.count + number);
    for (uint32_t i = 0; i < cycle->members.count; i++) {
        const struct view_row *row = &view->rows.items[members[i]];
        if (row->hidden)
            continue;
        int column = fprintf(graph->out, "%12s", "");
        column += put_amounts(graph, row->own.amount, row->total.amount);
        column += put_calls(graph, true, row->function->calls, row->recursive_calls);
        put_name(graph, row, column + fprintf(graph->out, "    "));
    }
    fputs(rule, graph->out);
}

// Chooses a unit in which the whole fits into a column, and returns its name.
static struct word choose_unit(struct graph *graph)
{
    static const char *const multiples[] = {"", "millions of ", "billions of ", "trillions of "};
    const struct metric *metric = graph->view->metric;
    double whole = metric->whole.amount;
    if (metric->unit == METRIC_NS) {
        graph->scale = 1e9;
        graph->decimals = whole >= 1e10 || metric->lacks_callers ? 2 : whole >= 1e8 ? 3 : 5;
        return metric_is_event(metric) ? word_format("seconds of %s", metric->title) : word_format("seconds");
    }
    size_t step = whole < 1e7 ? 0 : whole < 1e10 ? 1 : whole < 1e13 ? 2 : 3;
    graph->scale = step ? 1e3 * pow(1e3, (double)step) : 1;
    graph->decimals = step ? 2 : 0;
    return word_format("%s%s", multiples[step], word_metric(metric).text);
}

// The notation has no place for a mark, so the legend lists the entries.
static void put_cut_entries(const struct view *view, FILE *out)
{
    enum { MOST_LISTED = 20 };
    AUTO_FREE char *entries = NULL;
    size_t count = 0;
    for (size_t i = 0; i < view->rows.count && count <= MOST_LISTED; i++) {
        const struct view_row *row = &view->rows.items[view->rows_by_total[i]];
        if (row->hidden || !row->function->is_cut_short)
            continue;
        struct word entry = count < MOST_LISTED ? word_format(" [%" PRIu32 "]", row->graph_index)
                                                : word_format(" and others");
        entries = reconcat(entries, entries ?: "", entry.text, NULL);
        count++;
    }
    if (!count)
        return;
    AUTO_FREE char *legend = concat("A tail call may hide some children of", entries,
                                    "; build with -fno-optimize-sibling-calls.", NULL);
    words_put_wrapped(out, "  ", legend);
}

static void put_legend(const struct graph *graph, struct word unit, FILE *out)
{
    const struct view *view = graph->view;
    AUTO_FREE char *title = concat("Call graph, in ", unit.text,
                                   view_is_estimated(view) ? ", estimated from call counts" : NULL, NULL);
    words_put_title(out, title);
    AUTO_FREE char *legend = concat(
        "Each [numbered] function has its callers above it and its callees below.",
        graph->has_counts ? " 3/10: 3 of the callee's 10 calls; 0: not counted; 1+9: 9 were recursive." : "",
        view->options.fold ? " Here self includes libraries." : NULL, NULL);
    words_put_wrapped(out, "  ", legend);
    put_cut_entries(view, out);
    fputc('\n', out);
}

void text_put_graph(const struct view *view, bool all, FILE *out)
{
    struct graph graph = {.view = view,
                          .out = out,
                          .all = all,
                          .has_counts = profile_has_counts(view->profile),
                          .terminal = terminal_of(out),
                          .room = words_room(out),
                          .count_width = 7};
    ARRAY_EACH (row, view->rows)
        if (!row->hidden)
            graph.count_width = MAX(graph.count_width, snprintf(NULL, 0, "%" PRIu64, row->function->calls));

    put_legend(&graph, choose_unit(&graph), out);
    fprintf(out, "index %% %s    self  children ", view->metric->unit == METRIC_NS ? "time" : " all");
    if (graph.has_counts)
        fprintf(out, "%*s %*s", graph.count_width + 3, "called", graph.count_width - 3, "");
    fputs(" name\n", out);
    for (size_t i = 0; i < view->rows.count; i++)
        if (!view->rows.items[view->rows_by_total[i]].hidden)
            put_entry(&graph, &view->rows.items[view->rows_by_total[i]]);
    for (uint32_t number = 1; number <= view->cycle_count; number++)
        put_cycle(&graph, number);
    if (!graph.terminal.width)
        fputs("\f\n", out);
}
