// layout.h: which machine code each line of the source becomes when it is assembled as it is.
// A copy of the source with a symbol at each line of interest is assembled, and those are read back.
#pragma once
#include "analyzer/instrument/source.h"
#include "base/error.h"

struct line_place {
    uint32_t section;     // 0 unless the line is in a section of code.
    const uint8_t *bytes; // Where its code starts. A label has none, and LINE_ASM_START has all to its end.
    size_t size;
};

struct layout {
    struct line_place *places; // One for each line.
    struct Elf *object;
};

void layout_write_marked(const struct source *source, FILE *out);
// `fd` is the object that the marked text gave. Call layout_free whatever the result.
MUST_CHECK bool layout_read(const struct source *source, int fd, struct layout *out, struct error *err);
void layout_free(struct layout *layout);
