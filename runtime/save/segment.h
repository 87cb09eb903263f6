// segment.h: encodes the store as this process's part of the profile. Signal-safe. Uses descriptors.
#pragma once
#include "base/buffer.h"
#include "runtime/save/save.h"
#include "runtime/unwind/fold.h"

// Needs the store's lock. `stack`, which may be NULL, is where the process ended.
void segment_build(const struct ending *ending, const struct fold *stack, struct buffer *out);
