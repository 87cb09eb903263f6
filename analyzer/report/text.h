// text.h: results as text, for a terminal or a file. Private to this folder.
#pragma once
#include "analyzer/report/result/result.h"

void text_put_table(const struct table *table, FILE *out);
// Each as a paragraph after `lead`.
void text_put_list(const char *lead, const text_list *list, FILE *out);
// The facts, notes and warnings.
void text_put_header(const struct result *result, const char *note_lead, FILE *out);

// These are no tables.
void text_put_tree(const struct view *view, bool inverted, bool all, FILE *out);
void text_put_graph(const struct view *view, bool all, FILE *out);
// Of the table's first rows. `metric` is NULL for calls.
void text_put_plot(const struct scale *scale, const struct table *table, const struct metric *metric,
                   FILE *out);
