// heap.h: what `hprof run --heap` recorded besides its five metrics.
#pragma once
#include "analyzer/profile/builder.h"

bool heap_is_allocator(const char *name); // Accepts NULL.
// Takes any event of the process being read. The executable's symbols can show an allocator that the runtime
// could not see: the heap's events then come back refused, or there is a warning.
struct gmon_event heap_check_event(struct builder *builder, struct gmon_event event);
// Whether the process being read has the highest peak so far, and so stands for all.
bool heap_has_highest_peak(const struct builder *builder);
// Replaces the history with that process's. `nodes` has the profile's node for each of its levels.
void heap_take_history(struct builder *builder, const uint32_t *nodes);
void heap_finish(struct builder *builder);
