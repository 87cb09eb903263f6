// result.h: what a command found, in sentences and tables. It is worked out once, here; the formats print it
// and decide nothing.
#pragma once
#include "analyzer/compare/diff.h"
#include "analyzer/compare/scale.h"
#include "analyzer/grade/class.h"
#include "analyzer/report/result/table.h"

struct result {
    text_list facts;    // What ran, and how it was measured.
    text_list notes;    // What the reader should know before reading the figures.
    text_list warnings; // What may be wrong with them.
    ARRAY(struct table *) tables;
    char *headline;   // The conclusion, or NULL.
    uint32_t subject; // The row that it names, or PROFILE_NONE.
    text_list advice; // What follows the tables.
};

enum { SCALE_PLOTTED = 4 }; // The first rows of scale's tables have letters, for a plot.

struct report_options {
    bool all; // Every function, with its whole name.
    bool threads, processes;
    bool loops, loops_too;    // The loops alone, or after the rest.
    bool locks, locks_too;    // The same for locks.
    bool top_down, bottom_up; // Trees in place of the call graph.
    int room;                 // How many columns a line may have; 0 for no limit.
};

// A report's sentences alone, then with its tables, and then with the few rows that end `hprof run`.
struct result result_of_view(const struct view *view);
struct result result_of_report(const struct view *view, struct report_options options);
struct result result_of_summary(const struct view *view, int room);
// `labels` name the two sides. Without `all`, small rows are left out and long names shortened.
struct result result_of_diff(const struct diff *diff, const char *const labels[DIFF_SIDES], bool all);
struct result result_of_scale(const struct scale *scale, bool all);
struct result result_of_class(const struct class_table *class);
void result_free(struct result *result);

#define AUTO_RESULT __attribute__((cleanup(result_free))) struct result

// Takes over the title, which may be NULL.
struct table *result_add_table(struct result *result, const char *id, char *title, bool is_whole);

// The words of single cells, which the pages also show outside their tables. The caller frees them.
char *diff_verdict_text(const struct metric *metric, const struct diff_change *change);
char *loop_remarks(const struct profile_loop *loop);          // "division; calls f", or "".
struct word word_loop_width(const struct profile_loop *loop); // "scalar", "256-bit"
char *scale_model_text(const struct growth_fit *fit);
text_list class_row_notes(const struct class_request *request, const struct class_row *row);
