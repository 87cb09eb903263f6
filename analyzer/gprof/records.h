// records.h: adds the classic records of profile files to a table that has its symbols.
#pragma once
#include "analyzer/gprof/table.h"

// Fails if a histogram does not go with earlier ones. Blocks are taken only `with_blocks`.
MUST_CHECK bool gprof_add_records(struct gprof_table *table, const struct gmon_file *file, bool with_blocks,
                                  struct error *err);
// After the last file: shares the histograms out among the symbols.
void gprof_credit_samples(struct gprof_table *table);
// For -c: adds an arc with no calls for each direct call in the code.
void gprof_add_static_calls(struct gprof_table *table);

// gprof measures histograms in pairs of bytes.
static inline double gprof_histogram_scale(const struct gmon_histogram *histogram)
{
    uint64_t pairs = (histogram->high - histogram->low) / 2;
    return histogram->bin_count ? (double)pairs / histogram->bin_count : 0;
}

static inline uint64_t gprof_bin_start(uint64_t low_address, double scale, uint64_t bin)
{
    return low_address / 2 + (uint64_t)(scale * bin);
}
