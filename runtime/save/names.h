// names.h: the symbols of the functions that a segment mentions, so that a profile outlives a rebuild.
// Signal-safe. Uses descriptors.
#pragma once
#include "base/buffer.h"
#include "runtime/store/store.h"

// A zeroed struct is empty.
struct names {
    struct buffer mentions; // Frames without kind; sorted by names_look_up.
    struct buffer starts;   // For each mention, the start of its function, or 0.
    struct buffer rows;     // Of the symbols chunk.
    size_t row_count;
    struct buffer producer; // The executable's compiler and flags, with a NUL; empty if not found.
};

void names_mention(struct names *names, frame_t address);
// Reads the symbols of the modules whose flag is set in `wanted`, and of those whose file is gone.
void names_look_up(struct names *names, const struct store *store, const bool *wanted, uint32_t module_count);
// The start of the function that holds a mentioned address, or 0 if that is unknown.
frame_t names_function(const struct names *names, frame_t address);
void names_free(struct names *names);
