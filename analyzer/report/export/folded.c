// Folded stacks, as flamegraph.pl reads them: "main;sort;compare 1200", in microseconds or events.
#include "analyzer/report/export/common.h"

#include <inttypes.h>

// The format has no escapes. A semicolon would end the frame, and a number after a space would be a count.
static void put_frame(const char *name, FILE *out)
{
    const char *space = strrchr(name, ' ');
    if (space && space[1 + strspn(space + 1, "0123456789.")])
        space = NULL;
    for (const char *at = name; *at; at++)
        fputc(*at == ';' ? ':' : at == space ? '_' : *at, out);
}

void export_folded(const struct view *view, bool inverted, FILE *out)
{
    struct view_tree tree = view_tree_create(view, (struct view_tree_options){.inverted = inverted});
    struct labels labels = labels_create(view);
    AUTO_FREE const char **path = xcalloc(tree.depth + 1, sizeof *path);
    double owed = 0, scale = view->metric->unit == METRIC_NS ? 1000 : 1;
    for (size_t i = 1; i < tree.nodes.count; i++) {
        const struct view_node *node = &tree.nodes.items[i];
        path[node->depth] = label_of_node(&labels, node);
        uint64_t count = export_round(&owed, node->own.amount / scale);
        if (!count)
            continue;
        for (uint32_t depth = 1; depth <= node->depth; depth++) {
            put_frame(path[depth], out);
            fputc(depth < node->depth ? ';' : ' ', out);
        }
        fprintf(out, "%" PRIu64 "\n", count);
    }
    labels_free(&labels);
    view_tree_free(&tree);
}
