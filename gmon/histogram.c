#include "gmon/histogram.h"

#include <string.h>

enum { BIN_BYTES = 4, BLOCK_BINS = 4096, BLOCK_BYTES = BIN_BYTES * BLOCK_BINS };
enum { TICKS_PER_SECOND = 1000, TICK_NS = 1000000 };

// Rounding errors are carried on to the next hit, which is nearly always in the same function. A full bin
// goes on in another histogram with the same range.
void gmon_bin_hits(const struct gmon_hit *hits, size_t count,
                   void (*put)(void *context, const struct gmon_histogram *histogram), void *context)
{
    uint16_t bins[BLOCK_BINS] = {0};
    struct gmon_histogram block = {.rate = TICKS_PER_SECOND,
                                   .bin_count = BLOCK_BINS,
                                   .unit = "seconds",
                                   .abbreviation = 's',
                                   .bins = bins};
    uint64_t owed_ns = TICK_NS / 2;
    for (const struct gmon_hit *hit = hits, *end = hits + count; hit < end; hit++) {
        block.low = hit->address - hit->address % BLOCK_BYTES;
        block.high = block.low + BLOCK_BYTES;
        uint16_t *bin = &bins[(hit->address - block.low) / BIN_BYTES];
        owed_ns += hit->ns;
        uint64_t ticks = *bin + owed_ns / TICK_NS;
        owed_ns %= TICK_NS;
        for (; ticks > UINT16_MAX; ticks -= UINT16_MAX) {
            *bin = UINT16_MAX;
            put(context, &block);
            memset(bins, 0, sizeof bins);
        }
        *bin = (uint16_t)ticks;
        if (hit + 1 == end || hit[1].address >= block.high) {
            put(context, &block);
            memset(bins, 0, sizeof bins);
        }
    }
}
