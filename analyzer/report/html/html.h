// html.h: pages that work offline, each in one file. This folder writes their data; their script and style
// are in web/. The caller checks the stream for errors.
#pragma once
#include "analyzer/report/report.h"

// The view is the text report's, and `profile` the one that it was made of.
void html_report(const struct profile *profile, const struct view *view, struct report_options options,
                 FILE *out);
void html_diff(const struct diff *diff, const char *const labels[DIFF_SIDES], FILE *out);
void html_scale(const struct scale *scale, FILE *out);
void html_class(const struct class_table *table, FILE *out);
