// places.h: from addresses to the profile's functions and lines.
#pragma once
#include "analyzer/profile/builder.h"

// `module` is the profile's, or PROFILE_NONE. Look a return address up one byte earlier.
struct place place_at(struct builder *builder, uint32_t module, uint64_t address);
uint32_t place_number(struct builder *builder, uint32_t module,
                      uint64_t address); // In the builder's `places`.
// The same for an address of the process being read, less `back` bytes.
struct place place_of(struct builder *builder, struct gmon_address address, unsigned back);
// Whether the call that returns to this address only passes a call on to another symbol of the same function.
bool place_is_passed_call(struct builder *builder, uint32_t module, uint64_t return_address,
                          struct place callee);
// Empties the cache of places, and all that refers to it. Functions stay.
void places_forget(struct builder *builder);

static inline struct frame place_frame(const struct builder *builder, struct place place, uint32_t depth)
{
    return builder->frames.items[place.frames.first + depth];
}

// The function that holds the machine code.
static inline uint32_t place_function(const struct builder *builder, struct place place)
{
    return place_frame(builder, place, 0).function;
}

static inline struct frame place_innermost(const struct builder *builder, struct place place)
{
    return place_frame(builder, place, place.frames.count - 1);
}

// The depth of the innermost frame that is the user's, since library code that was inlined belongs to the
// line that it stands in; or 0.
static inline uint32_t place_owner_depth(const struct builder *builder, struct place place)
{
    uint32_t depth = place.frames.count - 1;
    while (depth && builder->profile->functions.items[place_frame(builder, place, depth).function].is_library)
        depth--;
    return depth;
}
