// The top-down and bottom-up trees of the text report.
#include "analyzer/report/shorten.h"
#include "analyzer/report/text.h"
#include "analyzer/view/tree.h"

#include <inttypes.h>
#include <limits.h>

enum { BAR = 6, LEAST_FOR_NAME = 24, MARK_LEVELS = 4 };

struct printer {
    const struct view *view;
    struct view_tree tree;
    struct terminal terminal;
    bool all;
    int calls_width, room;
    bool *goes_on; // For each depth: whether the node that is open there has a later sibling.
    FILE *out;
};

// Where the branches would leave no room for the name, they start again from the left, after a mark that
// says how many levels are left out.
static int put_branches(const struct printer *printer, uint32_t depth, int column)
{
    uint32_t most = (uint32_t)MAX((printer->room - column - LEAST_FOR_NAME) / 2, 2 * MARK_LEVELS), first = 2;
    fputs(terminal_style(printer->terminal, STYLE_DIM), printer->out);
    if (depth >= first + most) {
        uint32_t left_out = depth - first - (depth - first - most) % (most - MARK_LEVELS);
        column += fprintf(printer->out, "[+%" PRIu32 "] ", left_out);
        first += left_out;
    }
    for (uint32_t level = first; level <= depth; level++, column += 2)
        if (level < depth)
            fputs(printer->goes_on[level] ? "│ " : "  ", printer->out);
        else
            fputs(printer->goes_on[level] ? "├ " : "└ ", printer->out);
    fputs(terminal_style(printer->terminal, STYLE_PLAIN), printer->out);
    return column;
}

// An inverted tree has no totals with callees.
static bool is_cut_short(const struct view_node *node, bool inverted)
{
    return !inverted && node->function->is_cut_short;
}

static void put_node(const struct printer *printer, const struct view_node *node, bool inverted)
{
    const struct view *view = printer->view;
    FILE *out = printer->out;
    double own = node->own.amount;
    int column = terminal_put_bar(printer->terminal, view_share(view, &node->total), BAR, out);
    struct word total = word_total(view->metric, node->total.amount, is_cut_short(node, inverted));
    column += fprintf(out, " %6s %8s", word_percent(view_share(view, &node->total)).text, total.text);
    if (!inverted)
        column += fprintf(out, " %8s", own > 0 ? word_amount(view->metric, own).text : "");
    column +=
        fprintf(out, " %*s  ", printer->calls_width, node->calls_known ? word_count(node->calls).text : "");
    column = put_branches(printer, node->depth, column);
    int room = printer->all ? INT_MAX : printer->room - column;
    AUTO_FREE char *name = node->row == PROFILE_NONE
                               ? shorten_among(profile_label(node->function), NULL, 0, room)
                               : shorten_row_name(view, &view->rows.items[node->row], room);
    fputs(terminal_style(printer->terminal, node->function->is_library ? STYLE_CYAN : STYLE_PLAIN), out);
    fputs(name, out);
    fprintf(out, "%s\n", terminal_style(printer->terminal, STYLE_PLAIN));
}

void text_put_tree(const struct view *view, bool inverted, bool all, FILE *out)
{
    struct view_tree_options shape = {
        .inverted = inverted, .name_libraries = true, .min_percent = view->options.min_percent};
    struct view_tree tree = view_tree_create(view, shape);
    AUTO_FREE bool *goes_on = xcalloc(tree.depth + 1, sizeof *goes_on);
    struct printer printer = {view,    tree, terminal_of(out), all, strlen("calls"), words_room(out),
                              goes_on, out};
    ARRAY_EACH (node, tree.nodes)
        printer.calls_width = MAX(printer.calls_width, (int)strlen(word_count(node->calls).text));

    AUTO_FREE char *title = inverted ? xasprintf("Bottom-up tree: where the %s and, under that, the callers",
                                                 metric_is_event(view->metric) ? "cost is" : "time was spent")
                                     : xstrdup("Top-down tree: under each function, those that it called");
    words_put_title(out, title);
    fprintf(out, "%*s %6s %8s%s %*s  %s\n", printer.terminal.width ? BAR : 0, "", "share",
            view_is_estimated(view) ? "~total" : "total", inverted ? "" : "     self", printer.calls_width,
            "calls", word_unit(view).text);
    bool has_cut_total = false;
    for (size_t i = 1; i < tree.nodes.count; i++) {
        const struct view_node *node = &tree.nodes.items[i];
        goes_on[node->depth] = node->end < tree.nodes.items[node->parent].end;
        put_node(&printer, node, inverted);
        has_cut_total |= is_cut_short(node, inverted);
    }
    AUTO_FREE char *least =
        xasprintf("; branches under %g%% are not shown: --all", view->options.min_percent);
    AUTO_FREE char *legend =
        concat("calls: blank if not known for this path", view->options.min_percent > 0 ? least : NULL, NULL);
    words_put_wrapped(out, "  ", legend);
    if (has_cut_total)
        words_put_wrapped(out, "  ", CUT_SHORT_LEGEND);
    view_tree_free(&tree);
}
