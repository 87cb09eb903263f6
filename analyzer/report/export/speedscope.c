// speedscope's JSON: a frame for each row, and a weighted sample for each distinct stack.
#include "analyzer/report/export/common.h"
#include "analyzer/report/json_writer.h"

#include <inttypes.h>

static void put_text(const char *before, const char *text, FILE *out)
{
    fputs(before, out);
    json_put(json_text(text), out);
}

static void put_frames(const struct view *view, FILE *out)
{
    struct labels labels = labels_create(view);
    for (size_t i = 0; i < view->rows.count; i++) {
        const struct profile_function *function = view->rows.items[i].function;
        put_text(i ? ",\n{\"name\":" : "\n{\"name\":", labels.of_row[i], out);
        if (function->file)
            put_text(",\"file\":", function->file, out);
        if (function->line)
            fprintf(out, ",\"line\":%" PRIu32, function->line);
        fputc('}', out);
    }
    labels_free(&labels);
}

static void put_samples(const struct view_tree *tree, FILE *out)
{
    AUTO_FREE uint32_t *path = xcalloc(tree->depth + 1, sizeof *path);
    const char *separator = "";
    ARRAY_EACH (node, tree->nodes) {
        path[node->depth] = node->row;
        if (node->own.amount <= 0)
            continue;
        fprintf(out, "%s\n[", separator);
        for (uint32_t depth = 1; depth <= node->depth; depth++)
            fprintf(out, "%" PRIu32 "%c", path[depth], depth < node->depth ? ',' : ']');
        separator = ",";
    }
}

// Returns their sum.
static uint64_t put_weights(const struct view_tree *tree, FILE *out)
{
    const char *separator = "";
    double owed = 0;
    uint64_t sum = 0;
    ARRAY_EACH (node, tree->nodes) {
        if (node->own.amount <= 0)
            continue;
        uint64_t weight = export_round(&owed, node->own.amount);
        fprintf(out, "%s%" PRIu64, separator, weight);
        sum = profile_count_sum(sum, weight);
        separator = ",";
    }
    return sum;
}

void export_speedscope(const struct view *view, FILE *out)
{
    static const char *const units[] = {
        [METRIC_COUNT] = "none", [METRIC_NS] = "nanoseconds", [METRIC_BYTES] = "bytes"};
    struct view_tree tree = view_tree_create(view, (struct view_tree_options){0});
    AUTO_FREE char *caption = export_caption(view);
    put_text("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",\n"
             "\"exporter\":\"hprof@" HPROF_VERSION "\",\"name\":",
             export_program(view), out);
    fputs(",\n\"shared\":{\"frames\":[", out);
    put_frames(view, out);
    put_text("]},\n\"profiles\":[{\"type\":\"sampled\",\"name\":", caption, out);
    put_text(",\"unit\":", units[view->metric->unit], out);
    fputs(",\"samples\":[", out);
    put_samples(&tree, out);
    fputs("],\n\"weights\":[", out);
    uint64_t sum = put_weights(&tree, out);
    fprintf(out, "],\n\"startValue\":0,\"endValue\":%" PRIu64 "}]}\n", sum);
    view_tree_free(&tree);
}
