// encode.h: turns a gmon_file back into bytes, in hprof's format with deflated chunks. Not signal-safe.
#pragma once
#include "base/buffer.h"
#include "base/error.h"
#include "gmon/file.h"

// Writes the classic histograms and arcs, every process and the outcome. Running out of memory sets `failed`.
void gmon_encode(const struct gmon_file *file, struct buffer *out);
// Only the header and the outcome, for segments that are copied as they are to follow.
void gmon_encode_opening(const struct gmon_file *file, struct buffer *out);
// Encodes, then calls file_replace.
MUST_CHECK bool gmon_save(const char *path, const struct gmon_file *file, struct error *err);
// The same without deflating, for a file that is about to be read again.
MUST_CHECK bool gmon_save_plain(const char *path, const struct gmon_file *file, struct error *err);
// Moves the records and processes of `from` into `into`, and frees `from`. The result is a new run, without
// an outcome. Classic records are appended unmerged: replace them if their ranges may overlap.
MUST_CHECK bool gmon_absorb(struct gmon_file *into, struct gmon_file *from, struct error *err);
