// read.h: turns the bytes of any gmon.out into a gmon_file. Never linked into profiled programs.
#pragma once
#include "base/error.h"
#include "gmon/file.h"

// A file past any of these is refused. man/hprof.5 lists them for users.
enum {
    GMON_LIMIT_MIB = 1024,      // Of the file, and of all its chunks once inflated.
    GMON_LIMIT_INFLATION = 100, // A chunk's size over its stored size.
    GMON_LIMIT_ROWS = 50000000, // In all tables together.
    GMON_LIMIT_DEPTH = 250000,  // Frames in a stack.
};

// What a classic file does not say of itself; it comes from the executable. hprof's own files ignore it.
struct gmon_target {
    unsigned pointer_size; // 4 or 8.
    bool big_endian;
    enum gmon_layout layout;
    bool windows; // A BSD arc's count has 32 bits there; on 64-bit Windows, stray bytes pad it.
};

// `data` is untrusted and borrowed for this call only. On success the caller owns *out, whose `damage` may
// be set. On failure *out is untouched and `err` names the offset of the bad record.
MUST_CHECK bool gmon_decode(const uint8_t *data, size_t size, struct gmon_target target,
                            struct gmon_file **out, struct error *err);
// "-" is standard input. Errors start with the path.
MUST_CHECK bool gmon_load(const char *path, struct gmon_target target, struct gmon_file **out,
                          struct error *err);
void gmon_file_free(struct gmon_file *file); // Accepts NULL.
