// html.h: pages that work offline, each in one file. This folder writes their data; their script and style
// are in web/. The caller checks the stream for errors.
#pragma once
#include "analyzer/compare/diff.h"
#include "analyzer/compare/scale.h"
#include "analyzer/grade/class.h"
#include "analyzer/report/report.h"

// The view is the text report's.
void html_report(const struct view *view, const struct metric *leading, bool with_source, FILE *out);
void html_diff(const struct diff *diff, const char *const labels[DIFF_SIDES], FILE *out);
void html_scale(const struct scale *scale, FILE *out);
void html_class(const struct class_table *table, FILE *out);
