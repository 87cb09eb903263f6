#include "gmon/write.h"
#include "gmon/schema.h"

#include <string.h>

static void store(uint8_t *bytes, uint64_t value, unsigned size)
{
    for (unsigned i = 0; i < size; i++)
        bytes[i] = (uint8_t)(value >> (8 * i));
}

static void put_fixed(struct buffer *out, uint64_t value, unsigned size)
{
    uint8_t *bytes = buffer_extend(out, size);
    if (bytes)
        store(bytes, value, size);
}

static void put_arc_record(struct buffer *out, uint64_t from, uint64_t to, uint32_t count)
{
    put_fixed(out, GMON_TAG_ARC, 1);
    put_fixed(out, from, 8);
    put_fixed(out, to, 8);
    put_fixed(out, count, 4);
}

void gmon_put_header(struct buffer *out, uint64_t run_id)
{
    buffer_append(out, GMON_HPROF_MAGIC, GMON_HPROF_MAGIC_SIZE);
    put_fixed(out, run_id, 8);
}

size_t gmon_begin_segment(struct buffer *out, uint64_t key)
{
    put_arc_record(out, GMON_CARRIER_SEGMENT, key, 0);
    return out->size;
}

void gmon_end_segment(struct buffer *out, size_t begun)
{
    if (out->size - begun > UINT32_MAX)
        out->failed = true;
    if (!out->failed)
        store(out->data + begun - 4, out->size - begun, 4);
}

void gmon_put_histogram(struct buffer *out, const struct gmon_histogram *histogram)
{
    put_fixed(out, GMON_TAG_HISTOGRAM, 1);
    put_fixed(out, histogram->low, 8);
    put_fixed(out, histogram->high, 8);
    put_fixed(out, histogram->bin_count, 4);
    put_fixed(out, histogram->rate, 4);
    buffer_append(out, histogram->unit, sizeof histogram->unit - 1);
    buffer_append(out, &histogram->abbreviation, 1);
    uint8_t *bins = buffer_extend(out, 2 * (size_t)histogram->bin_count);
    for (size_t i = 0; bins && i < histogram->bin_count; i++)
        store(bins + 2 * i, histogram->bins[i], 2);
}

void gmon_put_classic_arc(struct buffer *out, const struct gmon_classic_arc *arc)
{
    uint64_t left = arc->count;
    do {
        uint32_t part = left < UINT32_MAX ? (uint32_t)left : UINT32_MAX;
        put_arc_record(out, arc->from, arc->to, part);
        left -= part;
    } while (left && !out->failed);
}

void gmon_put_chunk(struct buffer *out, enum gmon_chunk_kind kind, unsigned flags, const void *data,
                    size_t size)
{
    uint64_t head = kind | GMON_CHUNK_VERSION << 8 | flags << 16 | (uint64_t)size << 32;
    put_arc_record(out, GMON_CARRIER_HEAD, head, gmon_crc32(0, data, size));
    for (size_t done = 0; done < size; done += GMON_CARRIER_PAYLOAD) {
        uint8_t record[GMON_CARRIER_SIZE] = {GMON_TAG_ARC};
        size_t part = size - done < GMON_CARRIER_PAYLOAD ? size - done : GMON_CARRIER_PAYLOAD;
        store(record + 1, GMON_CARRIER_DATA, 8);
        memcpy(record + 9, (const uint8_t *)data + done, part);
        buffer_append(out, record, sizeof record);
    }
}

void gmon_put_varint(struct buffer *chunk, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        put_fixed(chunk, value | 0x80, 1);
    put_fixed(chunk, value, 1);
}

static void put_bytes(struct buffer *chunk, const void *bytes, size_t size)
{
    gmon_put_varint(chunk, size);
    buffer_append(chunk, bytes, size);
}

static void put_field(struct buffer *chunk, const struct gmon_field *field, const void *row, uint32_t number)
{
    switch (field->type) {
    case GMON_FIELD_NUMBER:
        gmon_put_varint(chunk, gmon_number(field, row));
        break;
    case GMON_FIELD_OR_NONE:
        gmon_put_varint(chunk, (uint32_t)(gmon_number(field, row) + 1));
        break;
    case GMON_FIELD_PARENT:
        gmon_put_varint(chunk, (uint32_t)(number - gmon_number(field, row)));
        break;
    case GMON_FIELD_ADDRESS:
        gmon_put_varint(chunk, GMON_MEMBER(struct gmon_address, row, field->offset).module);
        gmon_put_varint(chunk, GMON_MEMBER(struct gmon_address, row, field->offset).offset);
        break;
    case GMON_FIELD_STRING: {
        const char *text = GMON_MEMBER(char *, row, field->offset);
        put_bytes(chunk, text, text ? strlen(text) : 0);
        break;
    }
    case GMON_FIELD_BYTES:
        put_bytes(chunk, GMON_MEMBER(char *, row, field->offset),
                  GMON_MEMBER(size_t, row, field->size_offset));
        break;
    }
}

void gmon_put_table(struct buffer *chunk, enum gmon_chunk_kind kind, size_t rows)
{
    gmon_put_varint(chunk, rows);
    gmon_put_varint(chunk, gmon_table_of(kind)->field_count);
}

void gmon_put_row(struct buffer *chunk, enum gmon_chunk_kind kind, uint32_t number, const void *row)
{
    const struct gmon_table *table = gmon_table_of(kind);
    for (size_t i = 0; i < table->field_count; i++)
        put_field(chunk, &table->fields[i], row, number);
}

#define CRC_BIT(c) ((c) >> 1 ^ ((c)&1 ? 0xedb88320u : 0))
#define CRC_NIBBLE(n) CRC_BIT(CRC_BIT(CRC_BIT(CRC_BIT(n##u))))

uint32_t gmon_crc32(uint32_t crc, const void *data, size_t size)
{
    static const uint32_t table[16] = {
        CRC_NIBBLE(0),  CRC_NIBBLE(1),  CRC_NIBBLE(2),  CRC_NIBBLE(3),  CRC_NIBBLE(4),  CRC_NIBBLE(5),
        CRC_NIBBLE(6),  CRC_NIBBLE(7),  CRC_NIBBLE(8),  CRC_NIBBLE(9),  CRC_NIBBLE(10), CRC_NIBBLE(11),
        CRC_NIBBLE(12), CRC_NIBBLE(13), CRC_NIBBLE(14), CRC_NIBBLE(15),
    };
    crc = ~crc;
    for (size_t i = 0; i < size; i++) {
        crc ^= ((const uint8_t *)data)[i];
        crc = crc >> 4 ^ table[crc & 15];
        crc = crc >> 4 ^ table[crc & 15];
    }
    return ~crc;
}
