// parts.h: the parts of a page's data. Each adds to `data` the fields that it names. Private to this folder.
#pragma once
#include "analyzer/report/html/page.h"
#include "analyzer/util/pair_map.h"
#include "analyzer/view/view.h"

// Numbers for the functions that a page mentions: a row's is its index, and folded library functions follow.
struct owners {
    const struct view *view;
    json *leaves; // The list of the folded ones' names.
    struct pair_map numbers;
};

// "leaves", which grows as numbers are asked for.
struct owners owners_start(const struct view *view, json *data);
uint32_t owners_number(struct owners *owners, const struct profile_function *function, uint32_t row);
void owners_free(struct owners *owners);

const char *part_program_name(const struct profile *profile);
const char *part_event_field(const struct metric *event); // The name of its column in any list, or NULL.
void part_run(const struct view *view, const struct metric *leading, json *data); // "run"
void part_tasks(const struct view *view, json *data);  // "threads", "processes", "spreads"
void part_tree(struct owners *owners, json *data);     // "tree"
// "files", "lines", "lineCalls", and the column "file" of the list `functions`.
void part_source(struct owners *owners, bool with_text, json *functions, json *data);
