// library_calls.h: what the folded part of a row's cost is made of.
#pragma once
#include "analyzer/view/view.h"

// The calls of one library function from one line.
struct view_library_call {
    const struct profile_function *callee;
    const char *file; // NULL if unknown.
    uint32_t line;
    struct cost cost; // Without that of the user's functions which it called back.
    // The named function under it, or itself, that has the most cost in its own code. May be NULL.
    const struct profile_function *busiest;
    double busiest_amount;
};

typedef ARRAY(struct view_library_call) view_library_calls;

// By falling cost. The caller frees the items.
view_library_calls view_library_calls_of(const struct view *view, const struct view_row *row);
