// print.h: the output of `hprof stat`.
#pragma once
#include "analyzer/stat/result.h"

void stat_print_text(const struct stat_result *result, FILE *out);
void stat_print_json(const struct stat_result *result, FILE *out);
// The first interval gets a heading.
void stat_print_interval(const struct stat_result *result, size_t index, FILE *out);

// NULL for an event that has no count.
const char *stat_source_name(const struct stat_event *event, const struct figure *figure);
