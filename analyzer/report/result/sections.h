// sections.h: the tables of a report. Each adds nothing for a profile that lacks its subject. Private to this
// folder.
#pragma once
#include "analyzer/compare/miss_curves.h"
#include "analyzer/report/result/result.h"

// Without `is_explained` it has no title and no legend.
void section_flat(struct result *result, const struct view *view, struct table_limits limits,
                  bool is_explained);
void section_library_calls(struct result *result, const struct view *view, struct table_limits limits);
void section_lines(struct result *result, const struct view *view, bool follows_on);
void section_events(struct result *result, const struct view *view, struct table_limits limits, int room);
// `limits` are for each of its three parts.
void section_heap(struct result *result, const struct view *view, struct table_limits limits);
void section_misses(struct result *result, const struct view *view, struct table_limits limits);
void section_miss_curves(struct result *result, const struct scale *scale, bool all);
void section_regions(struct result *result, const struct view *view, struct table_limits limits);
// The ranking over all threads, if there are several. Returns whether it added one.
bool section_longest_waits(struct result *result, const struct view *view, struct table_limits limits,
                           int room);
void section_waits(struct result *result, const struct view *view, struct table_limits limits, int room);
void section_locks(struct result *result, const struct view *view, struct table_limits limits);
// Points to --locks, where they matter.
void note_locks(struct result *result, const struct view *view);
void section_loops(struct result *result, const struct view *view, struct table_limits limits);
void section_ranks(struct result *result, const struct view *view, struct table_limits limits);
void section_processes(struct result *result, const struct profile *profile);
void section_threads(struct result *result, const struct profile *profile);
