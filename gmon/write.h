// write.h: encodes a profile file into memory. Signal-safe: it calls nothing but base/buffer.h and schema.h.
// Running out of memory sets the buffer's `failed`, which the caller checks once at the end.
#pragma once
#include "base/buffer.h"
#include "gmon/file.h"

void gmon_put_header(struct buffer *out, uint64_t run_id);
// Returns what gmon_end_segment needs.
size_t gmon_begin_segment(struct buffer *out, uint64_t key);
void gmon_end_segment(struct buffer *out, size_t begun);
void gmon_put_histogram(struct buffer *out, const struct gmon_histogram *histogram);
// Repeats the record where the count needs more than 32 bits.
void gmon_put_classic_arc(struct buffer *out, const struct gmon_classic_arc *arc);
// Cuts `size` stored bytes into carriers.
void gmon_put_chunk(struct buffer *out, enum gmon_chunk_kind kind, unsigned flags, const void *data,
                    size_t size);

// The contents of a chunk: gmon_put_table, then that many rows.
void gmon_put_varint(struct buffer *chunk, uint64_t value);
void gmon_put_table(struct buffer *chunk, enum gmon_chunk_kind kind, size_t rows);
// `row` points to the struct of that kind. Only a node needs its `number`.
void gmon_put_row(struct buffer *chunk, enum gmon_chunk_kind kind, uint32_t number, const void *row);

// The same with the row's type checked, as in gmon_put_arc(chunk, &arc).
#define GMON_TYPED_PUT(type, kind)                                                          \
    static inline void gmon_put_##type(struct buffer *chunk, const struct gmon_##type *row) \
    {                                                                                       \
        gmon_put_row(chunk, kind, 0, row);                                                  \
    }
GMON_TYPED_PUT(module, GMON_CHUNK_MODULES)
GMON_TYPED_PUT(process, GMON_CHUNK_PROCESS)
GMON_TYPED_PUT(thread, GMON_CHUNK_THREADS)
GMON_TYPED_PUT(arc, GMON_CHUNK_ARCS)
GMON_TYPED_PUT(region, GMON_CHUNK_REGIONS)
GMON_TYPED_PUT(sample, GMON_CHUNK_SAMPLES)
GMON_TYPED_PUT(symbol, GMON_CHUNK_SYMBOLS)
GMON_TYPED_PUT(event, GMON_CHUNK_EVENTS)
GMON_TYPED_PUT(count, GMON_CHUNK_COUNTS)
GMON_TYPED_PUT(moment, GMON_CHUNK_TIMELINE)
GMON_TYPED_PUT(lock_use, GMON_CHUNK_LOCKS)
GMON_TYPED_PUT(counted_block, GMON_CHUNK_BLOCKS)
GMON_TYPED_PUT(heap_level, GMON_CHUNK_HEAP)
GMON_TYPED_PUT(note, GMON_CHUNK_NOTES)
GMON_TYPED_PUT(setting, GMON_CHUNK_SETTING)
GMON_TYPED_PUT(outcome, GMON_CHUNK_OUTCOME)

static inline void gmon_put_node(struct buffer *chunk, uint32_t number, const struct gmon_node *node)
{
    gmon_put_row(chunk, GMON_CHUNK_NODES, number, node);
}

// As zlib's crc32, which a profiled program may have replaced with its own.
uint32_t gmon_crc32(uint32_t crc, const void *data, size_t size);
