// listing.h: a view by source line: each line's own cost, its cost in callees and the calls made from it.
// It is folded and narrowed as the rows are, and borrows its view.
#pragma once
#include "analyzer/util/text.h"
#include "analyzer/view/view.h"

// From one line to one function.
struct listing_call {
    uint32_t id;
    uint32_t line; // In the listing's `lines`.
    const struct profile_function *callee;
    uint32_t row; // The callee's; PROFILE_NONE if it is folded, and its cost is in the line's `own`.
    uint64_t calls;
    bool counted;         // False for a call that only samples show.
    bool through_library; // The line called a folded function, which called this one.
    struct cost total;    // A sample counts once.
};

struct listing_line {
    uint32_t id;
    const char *file; // NULL, with line 0, for code without debug information.
    uint32_t line;
    uint64_t address;        // 0 unless the listing is by address.
    uint32_t row;            // Its function; the costliest, if the line has several.
    struct cost self;        // In its own code.
    struct cost own;         // `self`, and the library code that was folded into it.
    struct cost total;       // With all that it called. A sample counts once.
    struct view_range calls; // In the listing's `calls`, by falling cost.
};

struct listing_file {
    const char *path;        // NULL for code without debug information.
    struct view_range lines; // In the listing's `lines`, by rising number.
    double own;
    uint32_t module; // One that has code from it, or PROFILE_NONE.
};

// The figures of lines and calls, by their ids, in every metric.
struct listing_costs {
    struct costs self, own, total;
    struct costs calls;
    struct costs outermost_calls; // The part of those in which the callee was not on the stack already.
};

// Only the lines that have a cost or calls.
struct view_listing {
    ARRAY(struct listing_file) files; // By falling cost.
    ARRAY(struct listing_line) lines;
    ARRAY(struct listing_call) calls;
    struct listing_costs costs;
};

enum listing_kind {
    LISTING_BY_LINE,
    LISTING_BY_ROW,     // A line that belongs to several functions, as in a template, has an entry for each.
    LISTING_BY_ADDRESS, // Also for each address, if the profile has those.
};

struct view_listing view_listing_create(const struct view *view, enum listing_kind kind);
void view_listing_free(struct view_listing *listing);

// Reads one of the profile's source files, for code in `module`. The lines are not cleaned. *is_stale tells
// whether the file is newer than that code, or the code has been rebuilt, so that lines may have moved.
MUST_CHECK bool view_read_source(const struct view *view, const char *path, uint32_t module,
                                 struct text_file *text, bool *is_stale, struct error *err);
