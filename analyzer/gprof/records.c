#include "analyzer/gprof/records.h"

#include "analyzer/gprof/symspec.h"

#include <inttypes.h>
#include <math.h>

#define SAME_BUILD_ONLY "; only runs of one build can be added up"

enum { STRICT_BLOCKS_PER_SYMBOL = 10 };

static bool agrees_with_first(struct gprof_table *table, const struct gmon_histogram *histogram,
                              struct error *err)
{
    double scale = gprof_histogram_scale(histogram);
    if (!table->has_times) {
        table->has_times = true;
        table->rate = histogram->rate;
        table->scale = scale;
        table->abbreviation = histogram->abbreviation;
        memcpy(table->unit, histogram->unit, sizeof table->unit);
    }
    if (strcmp(table->unit, histogram->unit) || table->abbreviation != histogram->abbreviation)
        return error_set(err, "a histogram is in another unit than the first; report on them separately");
    if (fabs(scale - table->scale) > 1e-6)
        return error_set(err, "a histogram has bins of %g bytes, and the first of %g" SAME_BUILD_ONLY,
                         2 * scale, 2 * table->scale);
    return true;
}

static struct gprof_histogram *find_histogram(struct gprof_table *table,
                                              const struct gmon_histogram *histogram)
{
    size_t count = table->histograms.count;
    uint32_t number = pair_map_intern(&table->histogram_numbers, histogram->low, histogram->high, count);
    if (number == count)
        ARRAY_PUSH(table->histograms,
                   (struct gprof_histogram){histogram->low, histogram->high, histogram->bin_count,
                                            xcalloc(histogram->bin_count, sizeof(double))});
    return &table->histograms.items[number];
}

static bool add_histogram(struct gprof_table *table, const struct gmon_histogram *histogram,
                          struct error *err)
{
    if (!agrees_with_first(table, histogram, err))
        return false;
    struct gprof_histogram *sum = find_histogram(table, histogram);
    if (sum->bin_count != histogram->bin_count)
        return error_set(err, "two histograms of one range differ in their number of bins" SAME_BUILD_ONLY);
    // gprof takes every sample to be at the first histogram's rate.
    double weight =
        table->options->strict || !histogram->rate || !table->rate ? 1 : table->rate / histogram->rate;
    for (uint32_t bin = 0; bin < histogram->bin_count; bin++)
        if (histogram->bins[bin])
            sum->bins[bin] += histogram->bins[bin] * weight;
    return true;
}

static int compare_histograms(const void *left, const void *right)
{
    const struct gprof_histogram *a = left, *b = right;
    return COMPARE(a->low, b->low) ?: COMPARE(a->high, b->high);
}

static bool histograms_are_apart(const struct gprof_table *table, struct error *err)
{
    size_t count = table->histograms.count;
    if (count < 2)
        return true;
    size_t size = count * sizeof(struct gprof_histogram);
    AUTO_FREE struct gprof_histogram *sorted = xmemdup(table->histograms.items, size, size);
    qsort(sorted, count, sizeof *sorted, compare_histograms);
    for (size_t i = 1; i < count; i++)
        if (sorted[i].low < sorted[i - 1].high)
            return error_set(err, "two histograms overlap at 0x%" PRIx64 SAME_BUILD_ONLY, sorted[i].low);
    return true;
}

static void add_arc(struct gprof_table *table, const struct gmon_classic_arc *arc)
{
    uint32_t caller = gprof_symbol_at(table, arc->from), callee = gprof_callee_at(table, arc->to);
    if (caller != GPROF_NONE && callee != GPROF_NONE && gprof_arc_is_chosen(table, caller, callee))
        gprof_add_calls(table, caller, caller, callee, arc->count);
}

static void add_block(struct gprof_table *table, const struct gmon_block *block)
{
    uint32_t number = gprof_symbol_at(table, block->address);
    if (number == GPROF_NONE)
        return;
    struct gprof_symbol *symbol = &table->symbols.items[number];
    if (table->options->strict && symbol->blocks.count == STRICT_BLOCKS_PER_SYMBOL &&
        pair_map_find(&table->block_numbers, block->address, 0) == PAIR_MAP_ABSENT)
        return;
    uint32_t slot = pair_map_intern(&table->block_numbers, block->address, 0, symbol->blocks.count);
    if (slot == symbol->blocks.count)
        ARRAY_PUSH(symbol->blocks, *block);
    else
        symbol->blocks.items[slot].count += block->count;
}

bool gprof_add_records(struct gprof_table *table, const struct gmon_file *file, bool with_blocks,
                       struct error *err)
{
    for (size_t i = 0; i < file->histogram_count; i++)
        if (!add_histogram(table, &file->histograms[i], err))
            return false;
    for (size_t i = 0; i < file->arc_count; i++)
        add_arc(table, &file->arcs[i]);
    // gprof takes a block's count for an address, and on 32-bit Windows addresses are signed.
    const struct module_info *info = module_info(table->module);
    bool is_signed = table->options->strict && !info->is_elf && info->pointer_size == 4 && file->version > 0;
    for (size_t i = 0; with_blocks && i < file->block_count; i++) {
        struct gmon_block block = file->blocks[i];
        if (is_signed)
            block.count = (int32_t)block.count;
        add_block(table, &block);
    }
    table->recorded_arc_count = table->arcs.count;
    table->has_blocks |= file->block_record_count > 0;
    return histograms_are_apart(table, err);
}

// In pairs of bytes. gprof gives the highest symbol no samples.
static uint64_t sampled_end(const struct gprof_table *table, size_t number)
{
    const struct gprof_symbol *symbol = &table->symbols.items[number];
    if (number + 1 < table->symbol_count)
        return symbol[1].address / 2;
    return table->options->strict || !symbol->is_function ? 0 : symbol->last_address / 2 + 1;
}

static size_t first_symbol_ending_after(const struct gprof_table *table, uint64_t pair)
{
    size_t low = 0, high = table->symbol_count ? table->symbol_count - 1 : 0;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (sampled_end(table, middle) <= pair)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void credit_bin(struct gprof_table *table, uint64_t start, uint64_t end, double ticks)
{
    table->flat_ticks += ticks;
    for (size_t i = first_symbol_ending_after(table, start); i < table->symbol_count; i++) {
        struct gprof_symbol *symbol = &table->symbols.items[i];
        if (symbol->address / 2 >= end)
            break;
        uint64_t from = MAX(start, symbol->address / 2), to = MIN(end, sampled_end(table, i));
        if (from >= to)
            continue;
        double credit = (to - from) * ticks / table->scale;
        if (gprof_is_chosen(table, symbol, SCOPE_FLAT))
            symbol->ticks += credit;
        else
            table->flat_ticks -= credit;
    }
}

void gprof_credit_samples(struct gprof_table *table)
{
    ARRAY_EACH (histogram, table->histograms)
        for (uint64_t bin = 0; bin < histogram->bin_count; bin++)
            if (histogram->bins[bin] != 0)
                credit_bin(table, gprof_bin_start(histogram->low, table->scale, bin),
                           gprof_bin_start(histogram->low, table->scale, bin + 1), histogram->bins[bin]);
}
