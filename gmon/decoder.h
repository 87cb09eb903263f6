// decoder.h: what the parts of the reader share. Nothing outside gmon/ includes it.
#pragma once
#include "gmon/read.h"

// The one way that untrusted bytes are read. Going past the end sets `failed` and gives zeros, so a caller
// may read a whole record and check once.
struct cursor {
    const uint8_t *at, *end;
    bool big_endian, failed;
};

static inline size_t cursor_left(const struct cursor *in)
{
    return (size_t)(in->end - in->at);
}

// NULL if there are not that many bytes.
static inline const uint8_t *cursor_take(struct cursor *in, uint64_t size)
{
    in->failed |= size > cursor_left(in);
    if (in->failed)
        return NULL;
    in->at += size;
    return in->at - size;
}

static inline uint64_t cursor_fixed(struct cursor *in, unsigned size)
{
    const uint8_t *bytes = cursor_take(in, size);
    uint64_t value = 0;
    for (unsigned i = 0; bytes && i < size; i++)
        value = value << 8 | bytes[in->big_endian ? i : size - 1 - i];
    return value;
}

static inline uint64_t cursor_varint(struct cursor *in)
{
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        uint64_t byte = cursor_fixed(in, 1);
        in->failed |= shift == 63 && byte > 1;
        if (in->failed)
            return 0;
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
}

struct decoder {
    const uint8_t *data;
    struct gmon_target target;
    struct gmon_file *file;
    const uint8_t *record; // Where the record being read starts.
    size_t histogram_capacity, arc_capacity, block_capacity, process_capacity;
    uint64_t content_size, row_count; // So far, for the limits.

    bool damaged, refused;
    struct error problem; // The refusal, or else the first damage.
};

// Both name the current record's offset and return false. Damage spoils only part of a file; after a
// refusal none of it is used.
PRINTF_LIKE(2, 3) bool decoder_damage(struct decoder *decoder, const char *format, ...);
PRINTF_LIKE(2, 3) bool decoder_refuse(struct decoder *decoder, const char *format, ...);
// Zeroed memory, or NULL after a refusal.
void *decoder_allocate(struct decoder *decoder, size_t count, size_t size);
// Makes room for one more item in the array whose pointer is at `array`.
bool decoder_grow(struct decoder *decoder, void *array, size_t item_size, size_t count, size_t *capacity);

#define DECODER_PUSH(decoder, array, count, capacity, item)                  \
    (decoder_grow(decoder, &(array), sizeof *(array), count, &(capacity)) && \
     ((array)[(count)++] = (item), true))

// One tagged record of the GNU layout.
bool decode_record(struct decoder *decoder, struct cursor *in);
// These three start at the file's first byte.
void decode_gnu(struct decoder *decoder, struct cursor *in);
void decode_bsd(struct decoder *decoder, struct cursor *in);
void decode_hprof(struct decoder *decoder, struct cursor *in);
// The inflated contents of a chunk of a known kind. A damaged table changes nothing.
bool decode_table(struct decoder *decoder, enum gmon_chunk_kind kind, struct cursor in,
                  struct gmon_process *process);
void gmon_process_free(struct gmon_process *process);
