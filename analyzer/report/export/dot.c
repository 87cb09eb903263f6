// The call graph for Graphviz.
#include "analyzer/report/export/common.h"
#include "analyzer/report/shorten.h"
#include "analyzer/view/sketch.h"

#include <inttypes.h>
#include <math.h>

// Graphviz refuses a string of 16 KB.
enum { MOST_ROWS = 50, NAME_WIDTH = 48, MOST_WIDTH = 2000 };

// Inside double quotes. Graphviz also expands backslash sequences and entities in a label.
static void put_label(const char *text, int width, FILE *out)
{
    AUTO_FREE char *cut = words_cut_name(text, width);
    for (const char *at = cut; *at; at++) {
        if (*at == '"' || *at == '\\')
            fputc('\\', out);
        fputc(*at, out);
        if (*at == '&')
            fputs("amp;", out);
    }
}

static void put_calls(uint64_t calls, bool is_exact, FILE *out)
{
    fprintf(out, "%s%s call%s", word_count(calls).text, is_exact ? "" : "+",
            calls == 1 && is_exact ? "" : "s");
}

static void put_node(const struct view *view, uint32_t index, const char *name, FILE *out)
{
    const struct view_row *row = &view->rows.items[index];
    const struct profile_function *function = row->function;
    bool estimated = view_is_estimated(view);
    fprintf(out, "    n%" PRIu32 " [label=\"", row->id);
    put_label(name, MOST_WIDTH, out);
    bool has_library = row->own.amount > row->self.amount;
    fprintf(out, "\\ntotal %s%s\\n%s %s", function->is_cut_short ? ">" : "",
            export_share(view, &row->total, estimated).text, has_library ? "self + libraries" : "self",
            export_share(view, &row->own, estimated && has_library).text);
    if (function->counted) {
        fputs("\\n", out);
        put_calls(function->calls, function->calls_exact, out);
    }
    double share = view_share(view, &row->own) / 100;
    fprintf(out, "\", fillcolor=\"%s\", fontsize=%.0f];\n",
            export_colour(function->is_library, sqrt(share)).text, 11 + 6 * sqrt(share));
}

static void put_edge(const struct view *view, const struct view_arc *arc, FILE *out)
{
    const struct view_row *caller = &view->rows.items[arc->caller], *callee = &view->rows.items[arc->callee];
    double percent = view_percent(view, arc->total);
    fprintf(out, "    n%" PRIu32 " -> n%" PRIu32 " [label=\"", caller->id, callee->id);
    if (percent > 0)
        fprintf(out, " %s%s\\l", view_is_estimated(view) ? "~" : "", word_percent(percent).text);
    if (arc->counted) {
        fputc(' ', out);
        put_calls(arc->calls, callee->function->calls_exact, out);
        fputs("\\l", out);
    }
    fprintf(out, "\", penwidth=%.1f, weight=%.0f%s];\n", 0.7 + percent / 30, 1 + percent / 5,
            arc->through_library ? ", style=dashed" : "");
}

void export_dot(const struct view *view, bool all, FILE *out)
{
    struct view_sketch sketch = view_sketch_create(view, all ? SIZE_MAX : MOST_ROWS);
    struct labels labels = labels_create(view);
    AUTO_FREE char *caption = export_caption(view);
    fputs("digraph profile {\n    graph [fontname=Helvetica, labelloc=t, ranksep=0.3, label=\"", out);
    put_label(caption, MOST_WIDTH, out);
    if (sketch.rows.count < view->rows.count)
        fprintf(out, "\\n%s with less %s not shown",
                word_plural(view->rows.count - sketch.rows.count, word_unit(view).text).text,
                metric_is_event(view->metric) ? "cost" : "time");
    fputs("\\n \"];\n"
          "    node [fontname=Helvetica, shape=box, style=\"rounded,filled\", color=\"#777777\"];\n"
          "    edge [fontname=Helvetica, fontsize=10, color=\"#555555\", arrowsize=0.7];\n",
          out);
    ARRAY_EACH (row, sketch.rows) {
        AUTO_FREE char *name = shorten_among(labels.of_row[*row], (const char **)labels.of_row,
                                             view->rows.count, all ? MOST_WIDTH : NAME_WIDTH);
        put_node(view, *row, name, out);
    }
    ARRAY_EACH (arc, sketch.arcs)
        put_edge(view, &view->arcs.items[*arc], out);
    fputs("}\n", out);
    labels_free(&labels);
    view_sketch_free(&sketch);
}
