// files.h: reading a whole file, and replacing one without losing anything. Never linked into programs.
#pragma once
#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

struct file_bytes {
    uint8_t *data; // From malloc. A NUL follows, which `size` does not count.
    size_t size;
};

// Reads to the end, from a pipe too. Errors do not name the file.
MUST_CHECK bool file_read_all(int fd, size_t limit_mib, struct file_bytes *out, struct error *err);
// The same from a path, where "-" is standard input. Errors start with the path.
MUST_CHECK bool file_load(const char *path, size_t limit_mib, struct file_bytes *out, struct error *err);

enum file_kind {
    FILE_ABSENT,
    FILE_PROGRAM, // An executable, library, object file, archive or script.
    FILE_PROFILE,
    FILE_SOURCE, // Source code or a build script, going by its name.
    FILE_FOLDER,
    FILE_SPECIAL, // A device, pipe or socket. It is not opened.
    FILE_OTHER,
};

enum file_kind file_kind_of_bytes(const uint8_t *data, size_t size);
enum file_kind file_kind_of(const char *path);
const char *file_kind_name(enum file_kind kind); // To follow "is a".

// Writes a private temporary file and renames it, so a failure leaves the older file. Refuses to replace a
// program or its source. A link is followed, and a device or pipe is written to. Errors start with the path.
MUST_CHECK bool file_replace(const char *path, const void *data, size_t size, struct error *err);
