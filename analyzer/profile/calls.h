// calls.h: from the hooks' records to calls between source functions.
#pragma once
#include "analyzer/profile/builder.h"

// Calls that mcount counted in `callee`, to return to `site` in `module`, which may be PROFILE_NONE.
void calls_add(struct builder *builder, uint32_t module, uint64_t site, struct place callee, uint64_t count);
// How many of these calls from a site another symbol of the same function has not counted already.
uint64_t calls_not_yet_counted(struct builder *builder, uint32_t module, uint64_t site, struct place callee,
                               uint64_t count);
// All the arcs of the process being read.
void calls_add_process(struct builder *builder);
