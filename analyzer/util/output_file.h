// output_file.h: a stream whose contents replace a file in one step at the end, so a failure loses nothing.
#pragma once
#include "base/error.h"

#include <stdio.h>

struct output_file {
    FILE *stream;
    char *bytes;
    size_t size;
};

// The struct must not move while it is open. Like xmalloc, ends the program if memory runs out.
FILE *output_file_open(struct output_file *file);
// Both close it. Errors start with the path.
MUST_CHECK bool output_file_save(struct output_file *file, const char *path, struct error *err);
void output_file_discard(struct output_file *file);

// Whether a profile could be saved at this path. Ask first where the measurement cannot be repeated.
MUST_CHECK bool output_file_check_profile(const char *path, struct error *err);
