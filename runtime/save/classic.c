#include "runtime/save/classic.h"
#include "gmon/histogram.h"
#include "gmon/write.h"
#include "runtime/core/sort.h"

struct leaf_row {
    frame_t leaf; // The key.
    uint64_t ns;
};

struct call_row {
    frame_t from, to; // The key.
    uint64_t by_mcount, by_function_hook;
};

static bool in_executable(frame_t frame)
{
    return frame_address(frame).module == MODULE_EXECUTABLE;
}

static bool gather_leaves(struct table *leaves, const struct scaled_record *scaled, const struct tree *tree)
{
    TABLE_EACH (struct sample_row, row, &scaled->record.samples) {
        frame_t leaf = frame_inside(tree_node(tree, (uint32_t)row->node)->frame);
        if (!in_executable(leaf))
            continue;
        struct leaf_row *sum = table_add(leaves, &leaf);
        if (!sum)
            return false;
        sum->ns += weight_total(scale_weight(&scaled->scale, row->weight));
    }
    return true;
}

static void put_histogram(void *out, const struct gmon_histogram *histogram)
{
    gmon_put_histogram(out, histogram);
}

static void put_histograms(struct buffer *out, const struct store *store, const struct scaled_record *records,
                           size_t count)
{
    struct table leaves = TABLE_OF(struct leaf_row, 1);
    for (size_t i = 0; i < count; i++)
        out->failed |= !gather_leaves(&leaves, &records[i], &store->tree);
    if (!leaves.count && !(store->process->flags & GMON_PROCESS_FORKED))
        table_add(&leaves, &(frame_t){frame_make(MODULE_EXECUTABLE, store->modules->executable_start)});
    struct buffer order = {0}, hits = {0};
    TABLE_EACH (struct leaf_row, row, &leaves)
        buffer_append(&order, &row->leaf, sizeof row->leaf);
    frame_t *sorted = (frame_t *)order.data;
    sort_words(sorted, order.size / sizeof *sorted);
    for (size_t i = 0; i < order.size / sizeof *sorted; i++) {
        const struct leaf_row *row = table_find(&leaves, &sorted[i]);
        buffer_append(&hits, &(struct gmon_hit){frame_address(row->leaf).offset, row->ns},
                      sizeof(struct gmon_hit));
    }
    out->failed |= order.failed || hits.failed;
    if (hits.size)
        gmon_bin_hits((struct gmon_hit *)hits.data, hits.size / sizeof(struct gmon_hit), put_histogram, out);
    buffer_free(&hits);
    buffer_free(&order);
    table_clear(&leaves);
}

static bool gather_call(struct table *calls, const struct arc_row *arc, const struct names *names)
{
    if (arc->function == GMON_ARC_AT_SITE)
        return gather_call(calls, &(struct arc_row){arc->hook, arc->site, 0, arc->count}, names);
    frame_t hook = frame_inside(arc->hook), container = names_function(names, hook);
    bool inlined = arc->function && container && container != arc->function;
    struct call_row key = {.from = inlined ? hook : frame_inside(arc->site),
                           .to = arc->function ? arc->function
                                 : container   ? container
                                               : hook};
    if (!in_executable(key.from) || !in_executable(key.to))
        return true;
    struct call_row *row = table_add(calls, &key);
    if (row)
        *(arc->function ? &row->by_function_hook : &row->by_mcount) += arc->count;
    return row;
}

static void put_calls(struct buffer *out, const struct scaled_record *records, size_t count,
                      const struct names *names)
{
    struct table calls = TABLE_OF(struct call_row, 2);
    for (size_t i = 0; i < count; i++)
        TABLE_EACH (struct arc_row, arc, &records[i].record.arcs)
            out->failed |= !gather_call(&calls, arc, names);
    // A function built with both options was counted by both hooks.
    TABLE_EACH (struct call_row, row, &calls)
        gmon_put_classic_arc(
            out, &(struct gmon_classic_arc){frame_address(row->from).offset, frame_address(row->to).offset,
                                            row->by_mcount ? row->by_mcount : row->by_function_hook});
    table_clear(&calls);
}

void classic_put(struct buffer *out, const struct store *store, const struct scaled_record *records,
                 size_t count, const struct names *names)
{
    put_histograms(out, store, records, count);
    put_calls(out, records, count, names);
}
