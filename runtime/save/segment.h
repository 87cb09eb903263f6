// segment.h: encodes a store as its process's part of the profile. Signal-safe. Uses descriptors.
#pragma once
#include "runtime/store/store.h"

struct ending {
    enum gmon_ending kind;
    int code;
    const struct fold *stack; // Where the process ended, or NULL.
};

// Needs the store's lock.
void segment_build(struct store *store, const struct ending *ending, struct buffer *out);
