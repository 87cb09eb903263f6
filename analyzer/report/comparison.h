// comparison.h: the formats of `hprof diff` and `hprof scale`. The caller checks the stream for errors.
#pragma once
#include "analyzer/compare/diff.h"
#include "analyzer/compare/scale.h"

// `labels` name the two sides. Without `all`, small rows are left out and long names shortened.
void report_diff_text(const struct diff *diff, const char *const labels[DIFF_SIDES], bool all, FILE *out);
void report_diff_json(const struct diff *diff, const char *const labels[DIFF_SIDES], FILE *out);
void report_diff_csv(const struct diff *diff, FILE *out);

void report_scale_text(const struct scale *scale, bool all, FILE *out);
void report_scale_json(const struct scale *scale, FILE *out);
void report_scale_csv(const struct scale *scale, FILE *out);
