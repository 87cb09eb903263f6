// parts.h: the parts of a page's data. Each adds to `data` the fields that it names. Private to this folder.
#pragma once
#include "analyzer/report/html/page.h"
#include "analyzer/report/result/result.h"
#include "analyzer/util/pair_map.h"
#include "analyzer/view/tree.h"

// Numbers for the functions that a page mentions: a row's is its index, and folded library functions follow.
struct owners {
    const struct view *view;
    ARRAY(const struct profile_function *) folded; // Grows as numbers are asked for.
    struct pair_map numbers;
};

uint32_t owners_number(struct owners *owners, const struct profile_function *function, uint32_t row);
void owners_free(struct owners *owners);

const char *part_program_name(const struct profile *profile);
void part_result(const struct result *result, json *data); // "result"
void part_metric(const struct metric *metric, json *data); // "metric"
// Appends to the array `key` a labelled value, with what the label means. `detail` may be NULL.
void part_fact(json *data, const char *key, const char *label, const char *meaning, const char *value,
               const char *detail);
// "about". `which` follows each label, where a page has several profiles.
void part_about(const struct profile *profile, const char *which, json *data);
void part_heap(const struct view *view, json *data); // "heap", if there is a history

enum { MOST_FRAMES = 50000 }; // Of a page: about 1 MB.

// The stacks that a flame graph shows. The caller frees them.
struct view_tree part_stacks(const struct view *view);
// "tree": the largest frames, with their amounts divided by `runs`.
void part_tree(struct owners *owners, const struct view_tree *tree, size_t most_frames, double runs,
               json *data);

// The source files of a page, which all its views share.
struct sources;
struct sources *sources_create(bool with_text);
int64_t sources_number(struct sources *sources, const char *path); // -1 for NULL. Borrows the path.
// "lines" and "lineCalls". `share` is how much of the room for text this view and the earlier ones may fill.
void part_lines(struct sources *sources, struct owners *owners, double share, json *data);
// Whether the page has the line's text, once all views have added their lines. The path may be NULL.
bool sources_show(const struct sources *sources, const char *path, uint32_t line);
void part_line_facts(const struct view *view, struct sources *sources, json *data); // "lineFacts"
void part_files(struct sources *sources, json *data); // "files". Frees `sources`.

// The stacks of the timeline, which all views of a page share.
struct timeline;
struct timeline *timeline_create(const struct view *view, json *data); // "timeline"; NULL if there is none.
void timeline_free(struct timeline *timeline);                         // Accepts NULL.
// "timelineRows" and "timelineStates", in a view of time. Accepts NULL.
void part_timeline_rows(const struct timeline *timeline, struct owners *owners, json *data);
