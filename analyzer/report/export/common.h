// common.h: what the exports share. Private to this folder.
#pragma once
#include "analyzer/report/export/export.h"
#include "analyzer/report/words.h"
#include "analyzer/util/pool.h"
#include "analyzer/view/tree.h"

// A different name for each row, since viewers merge functions by name. Namesakes get their place, and then a
// number.
struct labels {
    const char **of_row;
    struct string_pool pool;
};

struct labels labels_create(const struct view *view);
void labels_free(struct labels *labels);
const char *label_of_node(const struct labels *labels, const struct view_node *node);

// The view's metric, then its time and the other events.
struct exported {
    const struct metric *items[METRIC_LIMIT];
    size_t count;
};

struct exported exported_metrics(const struct view *view);

// Rounds a series of values so that the results keep the series' sum. `owed` starts at 0.
uint64_t export_round(double *owed, double value);

// The program's name, or "profile".
const char *export_program(const struct view *view);
// One line that says what a picture shows. The caller frees it.
char *export_caption(const struct view *view);
// "52% (1.75 s)"; with a tilde in front if it is an estimate.
struct word export_share(const struct view *view, const struct cost *cost, bool is_estimate);
// "#rrggbb": light enough for black text, and darker with `heat` (0 to 1). Blue for libraries, else orange.
struct word export_colour(bool is_library, double heat);
