// report.h: the formats. Each reads a view and nothing else. The caller checks the stream for errors.
#pragma once
#include "analyzer/report/result/result.h"

// What each format needs of its view.
struct view_options report_text_view(bool all, bool expand);
struct view_options report_summary_view(void);

void report_text(const struct view *view, struct report_options options, FILE *out);
// A few lines for the end of `hprof run`.
void report_summary(const struct view *view, FILE *out);
void report_json(const struct view *view, struct report_options options, FILE *out);
// The flat profile.
void report_csv(const struct view *view, FILE *out);
