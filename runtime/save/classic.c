#include "runtime/save/classic.h"
#include "base/sys.h"
#include "gmon/write.h"
#include "runtime/core/modules.h"
#include "runtime/core/process.h"
#include "runtime/core/sort.h"

// gprof adds up histograms only if they have one scale and are equal or apart, so all use the same grid.
enum { BIN_BYTES = 4, BLOCK_BINS = 4096, BLOCK_BYTES = BIN_BYTES * BLOCK_BINS, RATE = 1000 };

struct bin_row {
    frame_t start;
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

static bool gather_bins(struct table *bins, const struct scaled_record *scaled, const struct tree *tree)
{
    TABLE_EACH (struct sample_row, row, &scaled->record.samples) {
        frame_t leaf = frame_inside(tree_node(tree, (uint32_t)row->node)->frame);
        if (!in_executable(leaf))
            continue;
        struct bin_row *bin = table_add(bins, &(frame_t){leaf - leaf % BIN_BYTES});
        if (!bin)
            return false;
        bin->ns += weight_total(scale_weight(&scaled->scale, row->weight));
    }
    return true;
}

// Writes the block again while a bin has more than 16 bits' worth left. Rounding errors are carried on to the
// next bin, which is nearly always in the same function.
static void put_block(struct buffer *out, frame_t low, struct table *bins, const frame_t *starts,
                      size_t count, uint64_t *carry_ns)
{
    uint16_t counts[BLOCK_BINS] = {0};
    struct gmon_histogram histogram = {.low = frame_address(low).offset,
                                       .high = frame_address(low).offset + BLOCK_BYTES,
                                       .rate = RATE,
                                       .bin_count = BLOCK_BINS,
                                       .unit = "seconds",
                                       .abbreviation = 's',
                                       .bins = counts};
    for (bool more = true; more;) {
        more = false;
        for (size_t i = 0; i < count; i++) {
            struct bin_row *bin = table_find(bins, &starts[i]);
            uint64_t ns = bin->ns + *carry_ns, ticks = ns / (NS_PER_SECOND / RATE);
            counts[(starts[i] - low) / BIN_BYTES] = (uint16_t)smaller(ticks, UINT16_MAX);
            *carry_ns = ns % (NS_PER_SECOND / RATE);
            bin->ns = less_or_zero(ticks, UINT16_MAX) * (NS_PER_SECOND / RATE);
            more |= bin->ns > 0;
        }
        gmon_put_histogram(out, &histogram);
    }
}

static void put_histograms(struct buffer *out, const struct scaled_record *records, size_t count,
                           const struct tree *tree)
{
    struct table bins = TABLE_OF(struct bin_row, 1);
    for (size_t i = 0; i < count; i++)
        out->failed |= !gather_bins(&bins, &records[i], tree);
    // gprof insists on a histogram, even an empty one.
    const struct place *executable = modules_executable();
    if (!bins.count && !(process.flags & GMON_PROCESS_FORKED))
        table_add(&bins, &(frame_t){place_frame(executable, executable->start) & -(frame_t)BIN_BYTES});
    struct buffer order = {0};
    TABLE_EACH (struct bin_row, bin, &bins)
        buffer_append(&order, &bin->start, sizeof bin->start);
    out->failed |= order.failed;
    frame_t *starts = (frame_t *)order.data;
    size_t total = order.size / sizeof *starts;
    sort_words(starts, total);
    uint64_t carry_ns = NS_PER_SECOND / RATE / 2;
    for (size_t first = 0, end; first < total; first = end) {
        frame_t low = starts[first] - starts[first] % BLOCK_BYTES;
        end = sort_find(starts, total, low + BLOCK_BYTES);
        put_block(out, low, &bins, starts + first, end - first, &carry_ns);
    }
    buffer_free(&order);
    table_clear(&bins);
}

static bool gather_call(struct table *calls, const struct arc_row *arc, const struct names *names)
{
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

void classic_put(struct buffer *out, const struct scaled_record *records, size_t count,
                 const struct tree *tree, const struct names *names)
{
    put_histograms(out, records, count, tree);
    put_calls(out, records, count, names);
}
