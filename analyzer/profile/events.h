// events.h: what was sampled besides CPU time. Events of different processes are joined by name.
#pragma once
#include "analyzer/profile/builder.h"

// Fills the builder's `events` for the process being read, and takes over its refusals, losses and notes.
void events_add_process(struct builder *builder);
// The same cost of CPU time, also entered under the events that are clocks.
struct profile_cost events_cost_of_time(struct builder *builder, struct profile_cost cost);
// The count's event must have a column.
struct profile_cost events_cost_of_count(struct builder *builder, const struct gmon_count *count);
// Fails if the request names an event that the profile lacks.
MUST_CHECK bool events_finish(struct builder *builder, struct error *err);
