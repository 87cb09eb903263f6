// Readers add up repeated records, which is how a sum outgrows a record's fields. gprof lets it wrap instead.
#include "analyzer/gprof/sum.h"

#include "analyzer/gprof/graph.h"
#include "base/buffer.h"
#include "gmon/files.h"

#include <math.h>

enum { BSD44_VERSION = 0x00051879, BSD_RATE = 100, SPARE_SIZE = 12, UNIT_SIZE = 15, MOST_REPEATS = 1 << 16 };

struct writer {
    const struct gprof_table *table;
    struct buffer out;
    unsigned pointer_size;
    bool big_endian, wraps;
    bool overflowed; // A count is too large even for repeated records.
};

static void put(struct writer *writer, uint64_t value, unsigned size)
{
    uint8_t bytes[sizeof value];
    for (unsigned i = 0; i < size; i++)
        bytes[writer->big_endian ? size - 1 - i : i] = value >> 8 * i;
    buffer_append(&writer->out, bytes, size);
}

// Writes as much of *count as the field holds, and leaves the rest there.
static void put_part(struct writer *writer, uint64_t *count, unsigned size)
{
    uint64_t most = UINT64_MAX >> (64 - 8 * size);
    writer->overflowed |= !writer->wraps && *count / MOST_REPEATS > most;
    uint64_t part = writer->wraps || writer->overflowed ? *count : MIN(*count, most);
    put(writer, part, size);
    *count -= part;
}

static void put_range(struct writer *writer, const struct gprof_histogram *histogram)
{
    put(writer, histogram->low, writer->pointer_size);
    put(writer, histogram->high, writer->pointer_size);
}

// Returns whether anything is left of the bins.
static bool put_bins(struct writer *writer, uint64_t *bins, size_t count)
{
    bool more = false;
    for (size_t i = 0; i < count; i++) {
        put_part(writer, &bins[i], 2);
        more |= bins[i] > 0;
    }
    return more;
}

static uint64_t *whole_bins(const struct gprof_histogram *histogram)
{
    uint64_t *bins = xcalloc(histogram->bin_count + 1, sizeof *bins);
    for (size_t i = 0; i < histogram->bin_count; i++)
        bins[i] = llround(histogram->bins[i]);
    return bins;
}

static void put_histogram(struct writer *writer, const struct gprof_histogram *histogram)
{
    AUTO_FREE uint64_t *bins = whole_bins(histogram);
    do {
        put(writer, GMON_TAG_HISTOGRAM, 1);
        put_range(writer, histogram);
        put(writer, histogram->bin_count, 4);
        put(writer, writer->table->rate, 4);
        buffer_append(&writer->out, writer->table->unit, UNIT_SIZE);
        put(writer, writer->table->abbreviation, 1);
    } while (put_bins(writer, bins, histogram->bin_count));
}

static void put_arc(struct writer *writer, const struct gprof_arc *arc, bool tagged)
{
    uint64_t count = arc->count;
    do {
        if (tagged)
            put(writer, GMON_TAG_ARC, 1);
        put(writer, writer->table->symbols.items[arc->caller].address, writer->pointer_size);
        put(writer, writer->table->symbols.items[arc->callee].address, writer->pointer_size);
        put_part(writer, &count, tagged ? 4 : writer->pointer_size);
    } while (count > 0);
}

static void put_arcs(struct writer *writer, bool tagged)
{
    for (size_t caller = 0; caller < writer->table->symbol_count; caller++)
        GPROF_EACH_ARC (arc, writer->table, outgoing, caller)
            if (arc < writer->table->arcs.items + writer->table->recorded_arc_count)
                put_arc(writer, arc, tagged);
}

static void put_blocks(struct writer *writer)
{
    put(writer, GMON_TAG_BLOCKS, 1);
    size_t count_at = writer->out.size, count = 0;
    put(writer, 0, 4);
    GPROF_EACH_SYMBOL (symbol, writer->table) {
        ARRAY_EACH (block, symbol->blocks) {
            uint64_t left = block->count;
            do {
                put(writer, block->address, writer->pointer_size);
                put_part(writer, &left, writer->pointer_size);
                count++;
            } while (left > 0);
        }
    }
    size_t end = writer->out.size;
    writer->out.size = count_at;
    put(writer, count, 4);
    writer->out.size = end;
}

static void put_gnu_file(struct writer *writer)
{
    buffer_append(&writer->out, "gmon", 4);
    put(writer, 1, 4);
    buffer_extend(&writer->out, SPARE_SIZE);
    ARRAY_EACH (histogram, writer->table->histograms)
        put_histogram(writer, histogram);
    put_arcs(writer, true);
    if (writer->table->has_blocks)
        put_blocks(writer);
}

static bool put_bsd_file(struct writer *writer, struct error *err)
{
    const struct gprof_table *table = writer->table;
    struct gprof_histogram histogram =
        table->histograms.count ? table->histograms.items[0] : (struct gprof_histogram){0};
    bool has_rate = table->options->layout == GMON_LAYOUT_BSD44 || table->rate != BSD_RATE;
    size_t header_size = 2 * writer->pointer_size + 4 + (has_rate ? 8 + SPARE_SIZE : 0);
    put_range(writer, &histogram);
    put(writer, header_size + 2 * (size_t)histogram.bin_count, 4);
    if (has_rate) {
        put(writer, BSD44_VERSION, 4);
        put(writer, table->rate, 4);
        buffer_extend(&writer->out, SPARE_SIZE);
    }
    AUTO_FREE uint64_t *bins = whole_bins(&histogram);
    if (put_bins(writer, bins, histogram.bin_count) || (table->histograms.count > 1 && !writer->wraps))
        return error_set(err, GPROF_SUM_PATH ": the sum does not fit the BSD format; leave out -O");
    put_arcs(writer, false);
    return true;
}

bool gprof_save_sum(const struct gprof_table *table, struct error *err)
{
    const struct module_info *info = module_info(table->module);
    struct writer writer = {
        .table = table,
        .pointer_size = info->pointer_size,
        .big_endian = info->big_endian,
        .wraps = table->options->strict,
    };
    bool fits = true;
    if (table->options->layout == GMON_LAYOUT_OLD_BSD || table->options->layout == GMON_LAYOUT_BSD44)
        fits = put_bsd_file(&writer, err);
    else
        put_gnu_file(&writer);
    if (writer.overflowed)
        fits = error_set(err, GPROF_SUM_PATH ": a count is too large for the format; is a profile damaged?");
    if (writer.out.failed)
        fits = error_set(err, GPROF_SUM_PATH ": out of memory");
    bool saved = fits && file_replace(GPROF_SUM_PATH, writer.out.data, writer.out.size, err);
    buffer_free(&writer.out);
    return saved;
}
