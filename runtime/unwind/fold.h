// fold.h: collects a stack of any depth in bounded space, innermost frame first. Signal-safe.
//
// A loop of frames is dropped if each of its steps is already in the stack. That keeps every function and
// every arc, so no total changes, and a recursion 100,000 deep takes a few frames. A stack that is still too
// long loses its middle to a gap.
#pragma once
#include "runtime/core/frame.h"

#include <stddef.h>

enum { FOLD_LIMIT = 1024 };

struct fold {
    size_t depth;
    size_t newest_step;             // The position of the last frame reached by a step not seen before.
    uint16_t steps[2 * FOLD_LIMIT]; // A hash table of such positions.
    frame_t frames[FOLD_LIMIT];
};

void fold_reset(struct fold *fold);
void fold_push(struct fold *fold, frame_t frame);
