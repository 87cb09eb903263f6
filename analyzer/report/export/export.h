// export.h: the formats that other programs read, and the pictures. The caller checks the stream for errors.
#pragma once
#include "analyzer/report/report.h"

void export_callgrind(const struct view *view, FILE *out);
void export_pprof(const struct view *view, FILE *out);
void export_speedscope(const struct view *view, FILE *out);
// The profile was loaded with its timeline.
void export_perfetto(const struct view *view, FILE *out);
void export_folded(const struct view *view, bool inverted, FILE *out);
void export_flame_graph(const struct view *view, bool inverted, FILE *out);
// With `all`, every row that is not hidden, with its whole name.
void export_dot(const struct view *view, bool all, FILE *out);
