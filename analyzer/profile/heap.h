// heap.h: what `hprof run --heap` recorded besides its five metrics.
#pragma once
#include "analyzer/profile/builder.h"

// Whether the process being read has the highest peak so far, and so stands for all.
bool heap_has_highest_peak(const struct builder *builder);
// Replaces the history with that process's. `nodes` has the profile's node for each of its levels.
void heap_take_history(struct builder *builder, const uint32_t *nodes);
void heap_finish(struct builder *builder);
