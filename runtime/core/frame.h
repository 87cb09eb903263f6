// frame.h: a code address in one word, as module and link-time address, so that it outlives dlclose.
#pragma once
#include "gmon/format.h"

// From the top: 2 bits of kind, 14 of module, 48 of address. 0 is nowhere.
typedef uint64_t frame_t;

enum { FRAME_MODULE_SHIFT = 48, FRAME_KIND_SHIFT = 62 };
#define FRAME_ADDRESS_MASK ((UINT64_C(1) << FRAME_MODULE_SHIFT) - 1)
#define FRAME_INSTRUCTION ((frame_t)GMON_NODE_INSTRUCTION << FRAME_KIND_SHIFT)
#define FRAME_GAP ((frame_t)GMON_NODE_GAP << FRAME_KIND_SHIFT)
#define FRAME_REGION ((frame_t)GMON_NODE_REGION << FRAME_KIND_SHIFT) // With the region's number.

static inline frame_t frame_make(uint32_t module, uint64_t offset)
{
    return (frame_t)module << FRAME_MODULE_SHIFT | (offset & FRAME_ADDRESS_MASK);
}

static inline enum gmon_node_kind frame_kind(frame_t frame)
{
    return (enum gmon_node_kind)(frame >> FRAME_KIND_SHIFT);
}

static inline struct gmon_address frame_address(frame_t frame)
{
    return (struct gmon_address){(uint32_t)(frame << 2 >> (FRAME_MODULE_SHIFT + 2)),
                                 frame & FRAME_ADDRESS_MASK};
}

// The same address with no kind. A return address moves back into its call, which may end its function.
static inline frame_t frame_inside(frame_t frame)
{
    return (frame << 2 >> 2) - (frame && frame_kind(frame) == GMON_NODE_RETURN);
}
