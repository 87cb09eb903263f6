// events.h: what a process recorded besides CPU time. Events of different processes are joined by name.
#pragma once
#include "analyzer/profile/builder.h"

// Fills the builder's `metrics` for the process being read, and takes over its refusals, losses and notes.
void events_add_process(struct builder *builder);
// The count's event must have a column.
struct cost events_cost_of_count(struct builder *builder, const struct gmon_count *count);
void events_finish(struct builder *builder);
