// write.h: encodes a profile file into memory. Signal-safe: it calls nothing but base/buffer.h.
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
void gmon_put_module(struct buffer *chunk, const struct gmon_module *module);
void gmon_put_process(struct buffer *chunk, const struct gmon_process *process);
void gmon_put_thread(struct buffer *chunk, const struct gmon_thread *thread);
void gmon_put_arc(struct buffer *chunk, const struct gmon_arc *arc);
void gmon_put_node(struct buffer *chunk, uint32_t number, const struct gmon_node *node);
void gmon_put_sample(struct buffer *chunk, const struct gmon_sample *sample);
void gmon_put_symbol(struct buffer *chunk, const struct gmon_symbol *symbol);
void gmon_put_location(struct buffer *chunk, const struct gmon_location *location);
void gmon_put_event(struct buffer *chunk, const struct gmon_event *event);
void gmon_put_count(struct buffer *chunk, const struct gmon_count *count);
void gmon_put_moment(struct buffer *chunk, const struct gmon_moment *moment);
void gmon_put_region(struct buffer *chunk, const struct gmon_region *region);
void gmon_put_note(struct buffer *chunk, const struct gmon_note *note);
void gmon_put_setting(struct buffer *chunk, const struct gmon_setting *setting);
void gmon_put_outcome(struct buffer *chunk, const struct gmon_outcome *outcome);

// As zlib's crc32, which a profiled program may have replaced with its own.
uint32_t gmon_crc32(uint32_t crc, const void *data, size_t size);
