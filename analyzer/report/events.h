// events.h: the parts of the text and JSON reports on events, waiting time and regions. Private to this
// folder. Each writes nothing for a profile that lacks its subject.
#pragma once
#include "analyzer/report/json_writer.h"
#include "analyzer/view/view.h"

// With a `limit` of SIZE_MAX they show everything, and shorten no name.
void section_events(const struct view *view, size_t limit, FILE *out);
void section_waits(const struct view *view, size_t limit, FILE *out);
void section_regions(const struct view *view, size_t limit, FILE *out);

// Instructions per cycle, or NAN where there are too few samples of either to tell.
double events_per_cycle(const struct view *view, const struct profile_cost *cost);

void events_json_add_to_function(const struct view *view, const struct view_row *row, json *object);
void events_json_put_fields(const struct view *view, FILE *out);
// The innermost 64 frames, from the node outwards.
json *events_json_stack(const struct profile *profile, uint32_t node);
