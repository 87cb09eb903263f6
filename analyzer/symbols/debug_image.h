// debug_image.h: an ELF file in memory that holds nothing but debug sections. libdw reads only ELF, and older
// versions of it neither zstd nor packages; libbfd gives the sections' plain bytes whatever the file.
#pragma once
#include "analyzer/symbols/internal.h"

// Zeroed bytes after each section, so that the last of its strings may be overwritten with a short path.
enum { DEBUG_IMAGE_PADDING = 32 };

struct debug_section {
    const char *name;
    uint8_t *bytes; // NULL if it is absent or cannot be read.
    size_t size;
};

// The caller frees `bytes`.
struct debug_section debug_section_read(bfd *file, const char *name);
// The caller frees either image. Sections without bytes are left out.
char *debug_image_of_sections(const struct debug_section *sections, size_t count, size_t *size);
// Of the sections that hprof needs, under their names with `suffix` appended: "" or ".dwo".
char *debug_image_of_file(bfd *file, const char *suffix, size_t *size);
