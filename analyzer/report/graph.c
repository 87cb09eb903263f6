// The call graph, in the notation of gprof, which textbooks teach and gprof2dot parses. That parser needs a
// count on every line, cycles to be marked, and the form feed at the end.
#include "analyzer/report/sections.h"

#include <inttypes.h>
#include <limits.h>

struct graph {
    const struct view *view;
    FILE *out;
    bool all;
    int decimals, count_width;
};

static void put_name(const struct graph *graph, const struct view_row *row, int column)
{
    const struct profile_function *function = row->function;
    AUTO_FREE char *place =
        row->has_namesake ? words_place(graph->view, function, function->file, function->line) : xstrdup("");
    AUTO_FREE char *name = concat(function->name, *place ? " (" : NULL, place, ")", NULL);
    char tail[48];
    int length = row->cycle ? snprintf(tail, sizeof tail, " <cycle %" PRIu32 ">", row->cycle) : 0;
    length += snprintf(tail + length, sizeof tail - length, " [%" PRIu32 "]", row->graph_index);
    words_put_name(graph->out, name, graph->all ? INT_MAX : REPORT_WIDTH - column - length);
    fprintf(graph->out, "%s\n", tail);
}

static int put_seconds(const struct graph *graph, double own_ns, double total_ns)
{
    return fprintf(graph->out, " %7.*f %9.*f", graph->decimals, own_ns / 1e9, graph->decimals,
                   MAX(total_ns - own_ns, 0) / 1e9);
}

static void put_arc(const struct graph *graph, const struct view_arc *arc, uint32_t other_end)
{
    const struct view_row *callee = &graph->view->rows.items[arc->callee],
                          *other = &graph->view->rows.items[other_end];
    if (other->hidden)
        return;
    int width = graph->count_width, column = fprintf(graph->out, "%12s", "");
    bool is_inside_cycle = callee->cycle && callee->cycle == graph->view->rows.items[arc->caller].cycle;
    if (arc->caller == arc->callee || (is_inside_cycle && graph->view->profile->estimated)) {
        column += fprintf(graph->out, "%18s %*" PRIu64 " %*s", "", width, arc->calls, width, "");
    } else {
        column += put_seconds(graph, arc->own_ns, arc->total_ns);
        column += fprintf(graph->out, " %*" PRIu64 "/%-*" PRIu64, width, arc->calls, width,
                          callee->function->calls - callee->recursive_calls);
    }
    put_name(graph, other, column + fprintf(graph->out, "     "));
}

static void put_primary(const struct graph *graph, const struct view_row *row)
{
    char index[16];
    snprintf(index, sizeof index, "[%" PRIu32 "]", row->graph_index);
    int width = graph->count_width;
    int column = fprintf(graph->out, "%-6s %5.1f", index, view_percent(graph->view, row->total.ns));
    column += put_seconds(graph, row->own.ns, row->total.ns);
    if (row->function->counted)
        column += fprintf(graph->out, " %*" PRIu64, width, row->function->calls - row->recursive_calls);
    else
        column += fprintf(graph->out, " %*s", width, "");
    if (row->recursive_calls)
        column += fprintf(graph->out, "+%-*" PRIu64 " ", width, row->recursive_calls);
    else
        column += fprintf(graph->out, " %*s ", width, "");
    put_name(graph, row, column);
}

static void put_entry(const struct graph *graph, const struct view_row *row)
{
    const struct view *view = graph->view;
    if (!row->callers.count)
        fprintf(graph->out, "%*s<spontaneous>\n", 37 + 2 * graph->count_width, "");
    for (uint32_t i = 0; i < row->callers.count; i++) {
        const struct view_arc *arc = &view->arcs.items[view->arcs_by_callee[row->callers.first + i]];
        put_arc(graph, arc, arc->caller);
    }
    put_primary(graph, row);
    for (uint32_t i = 0; i < row->callees.count; i++) {
        const struct view_arc *arc = &view->arcs.items[row->callees.first + i];
        put_arc(graph, arc, arc->callee);
    }
    fputs("-----------------------------------------------\n", graph->out);
}

static void put_legend(const struct view *view, FILE *out)
{
    fprintf(
        out,
        "\nCall graph, in seconds%s\n"
        "  Each [numbered] function has its callers above it and its callees below. 3/10: 3 of the callee's\n"
        "  10 calls; 0: not counted; 1+9: 9 were recursive.%s\n\n",
        view->profile->estimated ? ", estimated from call counts" : "",
        view->options.fold ? " Here self includes libraries." : "");
}

void section_graph(const struct view *view, bool all, FILE *out)
{
    struct graph graph = {.view = view, .out = out, .all = all, .count_width = 7};
    graph.decimals = view->whole.ns >= 1e10 || view->profile->estimated ? 2 : view->whole.ns >= 1e8 ? 3 : 5;
    ARRAY_EACH (row, view->rows)
        if (!row->hidden)
            graph.count_width = MAX(graph.count_width, snprintf(NULL, 0, "%" PRIu64, row->function->calls));

    put_legend(view, out);
    fprintf(out, "index %% time    self  children %*s %*sname\n", graph.count_width + 3, "called",
            graph.count_width - 2, "");
    for (size_t i = 0; i < view->rows.count; i++)
        if (!view->rows.items[view->rows_by_total[i]].hidden)
            put_entry(&graph, &view->rows.items[view->rows_by_total[i]]);
    fputs("\f\n", out);
}
