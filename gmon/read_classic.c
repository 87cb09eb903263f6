// read_classic.c: the layouts that gprof reads.
#include "gmon/decoder.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { BSD44_VERSION = 0x00051879, BSD44_SPARE_SIZE = 12, OLD_BSD_RATE = 100 };

static uint64_t take_pointer(const struct decoder *decoder, struct cursor *in)
{
    return cursor_fixed(in, decoder->target.pointer_size);
}

static bool add_histogram(struct decoder *decoder, struct cursor *in, struct gmon_histogram histogram)
{
    struct gmon_file *file = decoder->file;
    if (!in->failed && histogram.low > histogram.high)
        return decoder_damage(decoder, "histogram's addresses run backwards");
    if (in->failed || histogram.bin_count > cursor_left(in) / 2)
        return decoder_damage(decoder, "histogram is cut short");
    histogram.bins = decoder_allocate(decoder, histogram.bin_count, sizeof *histogram.bins);
    if (!histogram.bins)
        return false;
    for (size_t i = 0; i < histogram.bin_count; i++)
        histogram.bins[i] = (uint16_t)cursor_fixed(in, 2);
    if (DECODER_PUSH(decoder, file->histograms, file->histogram_count, decoder->histogram_capacity,
                     histogram))
        return true;
    free(histogram.bins);
    return false;
}

static bool read_histogram(struct decoder *decoder, struct cursor *in)
{
    struct gmon_histogram histogram = {0};
    histogram.low = take_pointer(decoder, in);
    histogram.high = take_pointer(decoder, in);
    histogram.bin_count = (uint32_t)cursor_fixed(in, 4);
    histogram.rate = (uint32_t)cursor_fixed(in, 4);
    const uint8_t *unit = cursor_take(in, sizeof histogram.unit - 1);
    if (unit)
        memcpy(histogram.unit, unit, sizeof histogram.unit - 1);
    histogram.abbreviation = (char)cursor_fixed(in, 1);
    return add_histogram(decoder, in, histogram);
}

static bool read_arc(struct decoder *decoder, struct cursor *in, unsigned count_size, unsigned padding)
{
    struct gmon_classic_arc arc;
    arc.from = take_pointer(decoder, in);
    arc.to = take_pointer(decoder, in);
    arc.count = cursor_fixed(in, count_size);
    if (!cursor_take(in, padding))
        return decoder_damage(decoder, "arc record is cut short");
    return DECODER_PUSH(decoder, decoder->file->arcs, decoder->file->arc_count, decoder->arc_capacity, arc);
}

static void skip_string(struct cursor *in)
{
    while (cursor_fixed(in, 1))
        continue;
}

static struct gmon_block take_block(const struct decoder *decoder, struct cursor *in)
{
    struct gmon_block block;
    if (decoder->file->version > 0) {
        block.address = take_pointer(decoder, in);
        block.count = take_pointer(decoder, in);
        return block;
    }
    // Version 0 also names the block's file, function and line, which the executable knows better.
    block.count = cursor_fixed(in, 8);
    block.address = cursor_fixed(in, 8);
    skip_string(in);
    skip_string(in);
    cursor_take(in, 4);
    return block;
}

static bool read_blocks(struct decoder *decoder, struct cursor *in)
{
    struct gmon_file *file = decoder->file;
    size_t whole_count = file->block_count;
    uint64_t count = cursor_fixed(in, 4);
    if (file->version == 0)
        skip_string(in);
    for (; count && !in->failed; count--) {
        struct gmon_block block = take_block(decoder, in);
        if (!DECODER_PUSH(decoder, file->blocks, file->block_count, decoder->block_capacity, block))
            return false;
    }
    if (in->failed) {
        file->block_count = whole_count;
        return decoder_damage(decoder, "basic-block record is cut short");
    }
    file->block_record_count++;
    return true;
}

bool decode_record(struct decoder *decoder, struct cursor *in)
{
    decoder->record = in->at;
    uint64_t tag = cursor_fixed(in, 1);
    switch (tag) {
    case GMON_TAG_HISTOGRAM:
        return read_histogram(decoder, in);
    case GMON_TAG_ARC:
        return read_arc(decoder, in, 4, 0);
    case GMON_TAG_BLOCKS:
        return read_blocks(decoder, in);
    default:
        return decoder_damage(decoder, "no record has the tag %" PRIu64, tag);
    }
}

void decode_gnu(struct decoder *decoder, struct cursor *in)
{
    struct gmon_file *file = decoder->file;
    file->layout = GMON_LAYOUT_GNU;
    cursor_take(in, 4);
    file->version = (uint32_t)cursor_fixed(in, 4);
    if (!cursor_take(in, GMON_HEADER_SIZE - 8))
        decoder_damage(decoder, "header is cut short");
    else if (file->version > GMON_VERSION)
        decoder_refuse(decoder, "unknown gmon.out version %" PRIu32 "; only 0 and 1 exist", file->version);
    else
        while (cursor_left(in) && decode_record(decoder, in))
            continue;
}

// The old layout has no magic number, so only a header that fits the file tells it from any other data.
static bool read_bsd_histogram(struct decoder *decoder, struct cursor *in)
{
    struct gmon_histogram histogram = {.rate = OLD_BSD_RATE, .unit = "seconds", .abbreviation = 's'};
    histogram.low = take_pointer(decoder, in);
    histogram.high = take_pointer(decoder, in);
    uint64_t size = cursor_fixed(in, 4);
    struct cursor longer = *in;
    bool is_bsd44 = cursor_fixed(&longer, 4) == BSD44_VERSION;
    decoder->file->layout = is_bsd44 ? GMON_LAYOUT_BSD44 : GMON_LAYOUT_OLD_BSD;
    if (is_bsd44) {
        *in = longer;
        histogram.rate = (uint32_t)cursor_fixed(in, 4);
        if (!cursor_take(in, BSD44_SPARE_SIZE))
            return decoder_damage(decoder, "header is cut short");
    } else if (decoder->target.layout == GMON_LAYOUT_BSD44) {
        return decoder_refuse(decoder, "not a profile in the 4.4BSD layout; leave the layout to be detected");
    }
    size_t header_size = (size_t)(in->at - decoder->data);
    bool fits = is_bsd44 || (histogram.low <= histogram.high && size - header_size <= cursor_left(in));
    if (in->failed || size < header_size || !fits)
        return decoder_refuse(decoder,
                              "not a profile, or too little of one; name the gmon.out that the run wrote");
    histogram.bin_count = (uint32_t)((size - header_size) / 2);
    return add_histogram(decoder, in, histogram);
}

void decode_bsd(struct decoder *decoder, struct cursor *in)
{
    unsigned pointer_size = decoder->target.pointer_size;
    unsigned count_size = decoder->target.windows ? 4 : pointer_size;
    for (bool whole = read_bsd_histogram(decoder, in); whole && cursor_left(in);) {
        decoder->record = in->at;
        whole = read_arc(decoder, in, count_size, pointer_size - count_size);
    }
}
