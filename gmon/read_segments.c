// read_segments.c: finds the segments and chunks of hprof's own files, and checks and inflates the chunks.
#include "gmon/decoder.h"
#include "gmon/schema.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

struct chunk_head {
    unsigned kind, version, flags;
    uint32_t size, crc;
};

struct segment {
    struct gmon_process process;
    unsigned kinds_read; // One bit for each.
};

// Moves past the tag and caller address if they are those of that carrier.
static bool enter_carrier(struct decoder *decoder, struct cursor *in, uint64_t carrier)
{
    struct cursor ahead = *in;
    if (cursor_left(in) < GMON_CARRIER_SIZE || cursor_fixed(&ahead, 1) != GMON_TAG_ARC ||
        cursor_fixed(&ahead, 8) != carrier)
        return false;
    *in = ahead;
    decoder->file->carrier_count++;
    return true;
}

static bool count_content(struct decoder *decoder, uint64_t size)
{
    decoder->content_size += size;
    return decoder->content_size <= (uint64_t)GMON_LIMIT_MIB << 20 ||
           decoder_refuse(decoder, "the chunks inflate past the limit of %d MiB", GMON_LIMIT_MIB);
}

static bool inflate_table(struct decoder *decoder, struct chunk_head head, struct cursor stored,
                          struct gmon_process *process)
{
    uint64_t size = cursor_varint(&stored);
    if (size > (uint64_t)head.size * GMON_LIMIT_INFLATION)
        return decoder_refuse(decoder, "chunk inflates past the limit of %d times its size",
                              GMON_LIMIT_INFLATION);
    uint8_t *table = count_content(decoder, size) ? decoder_allocate(decoder, size, 1) : NULL;
    if (!table)
        return false;
    uLongf inflated = size;
    bool whole = uncompress(table, &inflated, stored.at, cursor_left(&stored)) == Z_OK && inflated == size;
    whole = whole
                ? decode_table(decoder, head.kind, (struct cursor){.at = table, .end = table + size}, process)
                : decoder_damage(decoder, "chunk does not inflate to its stated size");
    free(table);
    return whole;
}

static bool read_stored(struct decoder *decoder, struct chunk_head head, const uint8_t *bytes,
                        struct segment *segment)
{
    if (crc32(0, bytes, head.size) != head.crc)
        return decoder_damage(decoder, "chunk fails its checksum");
    if (head.kind == 0 || head.version == 0)
        return decoder_damage(decoder, "chunk has no kind or no version");
    if (!gmon_table_of(head.kind))
        return decoder->file->has_newer_parts = true;
    if (head.version > GMON_CHUNK_VERSION || head.flags & ~(unsigned)GMON_CHUNK_DEFLATED)
        return decoder_refuse(decoder, "chunk is in a newer format; read it with the hprof that wrote it");
    if (segment->kinds_read & 1U << head.kind)
        return decoder_damage(decoder, "segment has two chunks of kind %u", head.kind);

    struct cursor stored = {.at = bytes, .end = bytes + head.size};
    bool whole = head.flags & GMON_CHUNK_DEFLATED
                     ? inflate_table(decoder, head, stored, &segment->process)
                     : count_content(decoder, head.size) &&
                           decode_table(decoder, head.kind, stored, &segment->process);
    if (whole)
        segment->kinds_read |= 1U << head.kind;
    return whole;
}

static bool read_chunk(struct decoder *decoder, struct cursor *in, struct segment *segment)
{
    struct chunk_head head;
    head.kind = (unsigned)cursor_fixed(in, 1);
    head.version = (unsigned)cursor_fixed(in, 1);
    head.flags = (unsigned)cursor_fixed(in, 2);
    head.size = (uint32_t)cursor_fixed(in, 4);
    head.crc = (uint32_t)cursor_fixed(in, 4);
    uint64_t carriers = ((uint64_t)head.size + GMON_CARRIER_PAYLOAD - 1) / GMON_CARRIER_PAYLOAD;
    if (carriers > cursor_left(in) / GMON_CARRIER_SIZE)
        return decoder_damage(decoder, "chunk is cut short");
    uint8_t *bytes = decoder_allocate(decoder, carriers, GMON_CARRIER_PAYLOAD);
    if (!bytes)
        return false;
    size_t done = 0;
    for (; done < carriers && enter_carrier(decoder, in, GMON_CARRIER_DATA); done++) {
        memcpy(bytes + done * GMON_CARRIER_PAYLOAD, in->at, GMON_CARRIER_PAYLOAD);
        cursor_take(in, GMON_CARRIER_PAYLOAD);
    }
    bool whole = done == carriers ? read_stored(decoder, head, bytes, segment)
                                  : decoder_damage(decoder, "chunk is interrupted by another record");
    free(bytes);
    return whole;
}

static bool read_part(struct decoder *decoder, struct cursor *in, struct segment *segment)
{
    decoder->record = in->at;
    if (enter_carrier(decoder, in, GMON_CARRIER_HEAD))
        return read_chunk(decoder, in, segment);
    if (enter_carrier(decoder, in, GMON_CARRIER_DATA) || enter_carrier(decoder, in, GMON_CARRIER_SEGMENT))
        return decoder_damage(decoder, "record is out of place");
    return decode_record(decoder, in);
}

// Takes over the segment's memory if it returns true.
static bool keep_process(struct decoder *decoder, struct segment *segment)
{
    struct gmon_file *file = decoder->file;
    struct gmon_process *process = &segment->process;
    if (!(segment->kinds_read & 1U << GMON_CHUNK_PROCESS))
        return segment->kinds_read & ~(1U << GMON_CHUNK_OUTCOME) &&
               decoder_damage(decoder, "segment describes no process");
    if (process->ending_node >= process->node_count) {
        process->ending_node = 0;
        decoder_damage(decoder, "the stack at which the process ended is missing");
    }
    if (!process->modules)
        process->modules = decoder_allocate(decoder, 1, sizeof *process->modules);
    if (!process->nodes)
        process->nodes = decoder_allocate(decoder, 1, sizeof *process->nodes);
    process->histograms_end = file->histogram_count;
    process->classic_arcs_end = file->arc_count;
    return DECODER_PUSH(decoder, file->processes, file->process_count, decoder->process_capacity, *process);
}

// Later chunks may refer to a damaged one, so damage costs the rest of its segment, but no other segment.
static bool read_segment(struct decoder *decoder, struct cursor *in)
{
    const uint8_t *start = decoder->record = in->at;
    // A save that is under way, or was killed, is dead too, and may be cut short.
    if (enter_carrier(decoder, in, GMON_CARRIER_DEAD_SEGMENT)) {
        cursor_fixed(in, 8);
        return cursor_take(in, cursor_fixed(in, 4));
    }
    if (!enter_carrier(decoder, in, GMON_CARRIER_SEGMENT))
        return decoder_damage(decoder, cursor_left(in) < GMON_CARRIER_SIZE ? "segment is cut short"
                                                                           : "no segment starts here");
    struct segment segment = {.process = {.key = cursor_fixed(in, 8), .module_count = 1, .node_count = 1}};
    uint64_t size = cursor_fixed(in, 4);
    struct cursor body = *in;
    bool is_all_there = cursor_take(in, size);
    if (is_all_there)
        body.end = in->at;
    while (cursor_left(&body) && read_part(decoder, &body, &segment))
        continue;
    decoder->record = body.end;
    if (!is_all_there)
        decoder_damage(decoder, "segment is cut short");
    decoder->record = start;
    if (!keep_process(decoder, &segment))
        gmon_process_free(&segment.process);
    return is_all_there && !decoder->refused;
}

void decode_hprof(struct decoder *decoder, struct cursor *in)
{
    struct gmon_file *file = decoder->file;
    file->layout = GMON_LAYOUT_GNU;
    file->version = GMON_VERSION;
    file->from_hprof = true;
    decoder->target = (struct gmon_target){.pointer_size = 8};
    in->big_endian = false;
    cursor_take(in, GMON_HPROF_MAGIC_SIZE);
    file->run_id = cursor_fixed(in, 8);
    if (in->failed)
        decoder_damage(decoder, "header is cut short");
    while (!in->failed && cursor_left(in) && read_segment(decoder, in))
        continue;
    decoder->record = in->end;
    if (file->process_count == 0)
        decoder_damage(decoder, "file is cut short before its first process");
    else if (file->process_count < file->outcome.process_count)
        decoder_damage(decoder, "file is cut short after %zu of %" PRIu64 " processes", file->process_count,
                       file->outcome.process_count);
}
