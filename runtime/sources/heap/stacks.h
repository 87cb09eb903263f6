// stacks.h: builds the store's stacks a frame at a time, from the outermost. Signal-safe; needs the store's
// lock.
//
// Recursion can give every allocation a stack of its own. So when a function is entered again, the frames
// since its last entry are dropped if each of their calls is also further out. That keeps every line and
// every arc on the stack, and so changes no total.
#pragma once
#include "runtime/core/frame.h"

// The node of the stack `node`, which may be 0, with one more frame; or 0 if there is no memory. `function`
// tells the frame's function from others, or is 0 if that is unknown.
uint32_t stacks_extend(uint32_t node, frame_t frame, frame_t function);
