// A flame graph as SVG with no script, so that it can go into a document as it is.
#include "analyzer/report/export/common.h"
#include "analyzer/util/markup.h"

#include <math.h>

enum { WIDTH = 1200, MARGIN = 10, TOP = 58, ROW = 19, PADDING = 4, LEAST_LETTERS = 5 };
static const double letter_width = 7.3; // Of the monospace font, at 12 pixels.
static const double least_width = 0.25;

struct box {
    double x, y, width;
};

static void put_title(const struct view *view, const struct view_node *node, const char *name, FILE *out)
{
    fputs("<title>", out);
    markup_put(out, name);
    fprintf(out, "\n%s", export_share(view, &node->total, node->depth && view_is_estimated(view)).text);
    if (node->calls_known)
        fprintf(out, ", %s", word_plural(node->calls, "call").text);
    fputs("</title>", out);
}

// As much as fits of the name, the share and the calls.
static void put_text(const struct view *view, const struct view_node *node, const char *name, struct box box,
                     FILE *out)
{
    int room = (int)((box.width - 2 * PADDING) / letter_width);
    if (room < MIN(LEAST_LETTERS, words_width(name)))
        return;
    AUTO_FREE char *cut = words_cut_name(name, room);
    fprintf(out, "<text x=\"%.1f\" y=\"%.0f\">", box.x + PADDING, box.y + 13);
    markup_put(out, cut);
    room -= words_width(name);
    AUTO_FREE char *share = concat(node->depth && view_is_estimated(view) ? " ~" : " ",
                                   word_percent(view_share(view, &node->total)).text, NULL);
    AUTO_FREE char *both = concat(share, ", ", word_plural(node->calls, "call").text, NULL);
    const char *note = node->calls_known && words_width(both) <= room ? both : share;
    if (words_width(note) <= room)
        fprintf(out, "<tspan fill=\"#444\">%s</tspan>", note);
    fputs("</text>", out);
}

static void put_frame(const struct view *view, const struct view_node *node, const char *name, struct box box,
                      FILE *out)
{
    const struct cost *own = node->row == PROFILE_NONE ? &node->total : &view->rows.items[node->row].own;
    double heat = 0.2 + 0.8 * sqrt(view_share(view, own) / 100);
    fputs("<g>", out);
    put_title(view, node, name, out);
    fprintf(out, "<rect x=\"%.2f\" y=\"%.0f\" width=\"%.2f\" height=\"%d\" rx=\"2\" fill=\"%s\"/>", box.x,
            box.y, box.width - fmin(box.width / 4, 1), ROW - 1,
            node->depth ? export_colour(node->function->is_library, heat).text : "#e4e4e4");
    put_text(view, node, name, box, out);
    fputs("</g>\n", out);
}

static void put_surroundings(const struct view *view, bool inverted, size_t height, FILE *out)
{
    AUTO_FREE char *caption = export_caption(view);
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" viewBox=\"0 0 %d %zu\" "
            "font-family=\"monospace\" font-size=\"12\">\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n"
            "<text x=\"%d\" y=\"24\" font-family=\"sans-serif\" font-size=\"17\">",
            WIDTH, height, WIDTH, height, MARGIN);
    markup_put(out, caption);
    fprintf(out,
            "</text>\n<text x=\"%d\" y=\"44\" font-family=\"sans-serif\" fill=\"#555\">Width is cost. %s "
            "Libraries are blue. The darker a function, the more it costs by itself.</text>\n",
            MARGIN,
            inverted ? "Under each function are its callers."
                     : "On each function stand those that it called.");
}

void export_flame_graph(const struct view *view, bool inverted, FILE *out)
{
    const double span = WIDTH - 2 * MARGIN;
    struct view_tree tree = view_tree_create(
        view, (struct view_tree_options){
                  .inverted = inverted, .name_libraries = true, .min_percent = 100 * least_width / span});
    struct labels labels = labels_create(view);
    put_surroundings(view, inverted, TOP + (size_t)ROW * (tree.depth + 1) + MARGIN, out);

    AUTO_FREE double *next_x = xcalloc(tree.depth + 2, sizeof *next_x); // At each depth.
    next_x[0] = MARGIN;
    ARRAY_EACH (node, tree.nodes) {
        struct box box = {next_x[node->depth],
                          TOP + (double)ROW * (inverted ? node->depth : tree.depth - node->depth),
                          node->depth ? span * view_share(view, &node->total) / 100 : span};
        next_x[node->depth] += box.width;
        next_x[node->depth + 1] = box.x;
        put_frame(view, node, node->depth ? label_of_node(&labels, node) : "all", box, out);
    }
    fputs("</svg>\n", out);
    labels_free(&labels);
    view_tree_free(&tree);
}
