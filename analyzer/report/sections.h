// sections.h: the parts of the text report. Private to this folder.
#pragma once
#include "analyzer/report/report.h"
#include "analyzer/report/words.h"

// What ran, how it ended, how it was measured, and the warnings.
void section_header(const struct view *view, FILE *out);
// The header's sentence on an abnormal ending, or "". The caller frees it.
char *section_ending_text(const struct view *view);
void section_processes(const struct view *view, FILE *out);
void section_threads(const struct view *view, FILE *out);
void section_ranks(const struct view *view, size_t limit, bool all, FILE *out);
// The table alone, with at most `limit` rows. Returns how many it shows.
size_t section_flat_table(const struct view *view, size_t limit, bool all, FILE *out);
void section_line(const struct view *view, const struct view_line *line, int place_width, FILE *out);
void section_tree(const struct view *view, bool inverted, bool all, FILE *out);
void section_graph(const struct view *view, bool all, FILE *out);
// A function's name and, if there is room, its place, ending the line. `column` is where it starts.
void section_put_function(const struct view *view, const struct view_row *row, int column, bool all,
                          FILE *out);
