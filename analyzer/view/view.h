// view.h: a profile with its totals worked out, folded, filtered and ordered once, so that every format
// agrees. A view borrows its profile.
#pragma once
#include "analyzer/profile/profile.h"

struct view_options {
    bool fold;           // Charge library code to the user's function and line that called it.
    double min_percent;  // Rows whose total is below this share are marked hidden,
    size_t min_rows;     // except as needed to show this many.
    size_t source_lines; // How many of the costliest lines get their text.
};

struct view_range {
    uint32_t first, count;
};

struct view_row {
    const struct profile_function *function;
    uint32_t id;               // Its index in the profile; rows that folding adds follow on.
    struct profile_cost self;  // In its own code.
    struct profile_cost own;   // `self`, and the library code that was folded into it.
    struct profile_cost total; // With everything it called; a sample counts once.
    uint64_t recursive_calls;  // Those of its calls that it made itself.
    uint32_t cycle;            // From 1, for functions that call each other; else 0.
    uint32_t graph_index;      // From 1: its place by total time.
    struct view_range callees; // In the view's `arcs`.
    struct view_range callers; // In the view's `arcs_by_callee`.
    bool hidden;
    bool has_namesake; // Another row has the same name.
};

struct view_arc {
    uint32_t caller, callee; // Rows.
    uint64_t calls;
    bool counted;         // False for an arc that only samples show.
    bool through_library; // Folded library code lies between the two.
    double total_ns;      // While the caller was waiting for the callee; a sample counts once.
    double own_ns;        // The part of it in the callee's `own`.
};

struct view_cycle {
    struct view_range members; // In the view's `cycle_members`, by falling total.
    double own_ns, total_ns;
    uint64_t calls, inner_calls; // Of its members: all, and those that members made.
};

struct view_line {
    uint32_t row;
    const char *file;
    uint32_t line;
    struct profile_cost own;
    const struct profile_function *library; // The folded callee with the most time here, or NULL.
    double library_ns;                      // That callee's time.
    char *text;    // Printable and without indentation; NULL if not asked for or not found.
    bool is_stale; // The source file is newer than the code, so the text may be another line's.
};

struct view {
    const struct profile *profile;
    struct view_options options;   // `fold` is cleared if none of the code is the user's.
    struct profile_cost whole;     // All the rows' `own`: CPU time less the profiler's.
    ARRAY(struct view_row) rows;   // By falling `own`, then total, then calls.
    ARRAY(struct view_arc) arcs;   // By caller, then falling time.
    ARRAY(struct view_line) lines; // By falling `own`.
    uint32_t *row_of_function;     // PROFILE_NONE for a function that was folded away or never ran.
    uint32_t *rows_by_total, *arcs_by_callee; // The latter by callee, then rising time.
    uint32_t cycle_count;
    struct view_cycle *cycles; // By number, so the first is blank.
    uint32_t *cycle_members;   // Rows.
    double unsampled_ns;
    struct profile_function *module_rows; // Library time under none of the user's functions, by module.
};

struct view *view_create(const struct profile *profile, struct view_options options);
void view_free(struct view *view); // Accepts NULL.

double view_percent(const struct view *view, double ns);
// Half the width of a 95% interval around the share of `part`, in points. It covers sampling and, with
// several runs, their scatter.
double view_margin(const struct view *view, const struct profile_cost *part);
