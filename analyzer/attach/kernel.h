// kernel.h: names for the kernel's code, from /proc/kallsyms.
#pragma once
#include "analyzer/util/memory.h"
#include "runtime/core/frame.h"

#include <stdbool.h>

struct kernel_symbol {
    uint64_t address;
    const char *name;
};

// A zeroed one is ready for use; the file is read when it is first needed.
struct kernel {
    bool was_read;
    char *text;
    ARRAY(struct kernel_symbol) symbols;
};

// Offsets count from the first function, so that a profile does not give away where the kernel lies.
struct kernel_place {
    uint64_t offset;
    const char *name; // Of its function, and borrowed. "[kernel]" where addresses are hidden.
    uint64_t start, size;
};

// Takes over the text, which is in the format of kallsyms.
void kernel_parse(struct kernel *kernel, char *text);
// Reading the names takes long enough for a buffer to overflow, so leave this until they are needed.
struct kernel_place kernel_find(struct kernel *kernel, frame_t frame);
void kernel_free(struct kernel *kernel);
