// view.h: a profile seen by one metric, with the others beside it. Its totals are worked out, folded,
// filtered and ordered once, so that every format agrees. A view borrows its profile.
#pragma once
#include "analyzer/profile/noise.h"
#include "analyzer/profile/profile.h"
#include "analyzer/view/lanes.h"

struct view_patterns {
    const char **items; // As view_match takes them.
    size_t count;
};

enum view_unit { VIEW_FUNCTION, VIEW_LINE, VIEW_FILE, VIEW_MODULE, VIEW_NO_CODE };
enum view_order { VIEW_BY_OWN, VIEW_BY_TOTAL, VIEW_BY_CALLS, VIEW_BY_COST_PER_CALL, VIEW_BY_NAME };

// A zeroed one shows the whole profile by function.
struct view_narrowing {
    struct view_patterns focus;  // If there are any, keep only the stacks that match one.
    struct view_patterns ignore; // Leave out the stacks that match one.
    struct time_span span;       // Keep only this part of each run; the profile must have its timeline.
    enum view_unit unit;         // What a row stands for. Only functions have calls.
    bool by_thread, by_cpu;      // Keep those apart too; the profile must have the slices for it.
    enum view_order order;
};

struct view_options {
    const struct metric *metric; // One of the profile's; NULL for its default.
    bool fold;                   // Charge library code to the user's function and line that called it.
    double min_percent;          // Rows whose total is below this share are marked hidden,
    size_t min_rows;             // except as needed to show this many.
    size_t source_lines;         // How many of the costliest lines get their text.
    struct view_narrowing narrowing;
};

struct view_range {
    uint32_t first, count;
};

struct view_row {
    const struct profile_function *function;
    uint32_t id;               // Its index in the profile; rows that folding adds follow on.
    struct cost self;          // In its own code.
    struct cost own;           // `self`, and the library code that was folded into it.
    struct cost total;         // With everything it called; a sample counts once.
    uint64_t recursive_calls;  // Those of its calls that it made itself.
    uint32_t cycle;            // From 1, for functions that call each other; else 0.
    uint32_t graph_index;      // From 1: its place by total time.
    struct view_range callees; // In the view's `arcs`.
    struct view_range callers; // In the view's `arcs_by_callee`.
    bool hidden;
    bool has_namesake; // Another row has the same label.
};

struct view_arc {
    uint32_t id;
    uint32_t caller, callee; // Rows.
    uint64_t calls;
    bool counted;         // False for an arc that only samples show.
    bool through_library; // Folded library code lies between the two.
    double total;         // While the caller was waiting for the callee; a sample counts once.
    double own;           // The part of it in the callee's `own`.
};

struct view_cycle {
    struct view_range members; // In the view's `cycle_members`, by falling total.
    double own, total;
    uint64_t calls, inner_calls; // Of its members: all, and those that members made.
};

struct view_line {
    uint32_t id, row;
    const char *file;
    uint32_t line;
    struct cost own;
    const struct profile_function *library; // The folded callee with the most cost here, or NULL.
    double library_amount;                  // That callee's part.
    char *text;    // Printable and without indentation; NULL if not asked for or not found.
    bool is_stale; // The source file is newer than the code, so the text may be another line's.
};

// The figures of rows, arcs and lines, by their ids, in every metric.
struct view_costs {
    struct costs self, own, total;
    struct costs arc_own, arc_total;
    struct costs lines;
};

struct view {
    const struct profile *profile; // After narrowing.
    const struct metric *metric;   // That profile's. All amounts in rows, arcs and lines are of it.
    struct derived *derived;       // Owns that profile, unless it is the caller's.
    double selected_percent;       // The share of the run that the span and the patterns left.
    struct view_options options;   // `fold` is cleared if none of the code is the user's.
    struct view_costs costs;
    ARRAY(struct view_row) rows;   // In the chosen order, then by falling `own`, total and calls.
    ARRAY(struct view_arc) arcs;   // By caller, then falling cost.
    ARRAY(struct view_line) lines; // Those with a cost in any metric, by falling `own`.
    uint32_t *row_of_function;     // PROFILE_NONE for a function that was folded away or never ran.
    uint32_t *rows_by_total, *arcs_by_callee; // The latter by callee, then rising cost.
    uint32_t cycle_count;
    struct view_cycle *cycles;            // By number, so the first is blank.
    uint32_t *cycle_members;              // Rows.
    struct profile_function *module_rows; // Library cost under none of the user's functions, by module.
};

struct view *view_create(const struct profile *profile, struct view_options options);
void view_free(struct view *view); // Accepts NULL.

bool view_filters(const struct view_narrowing *narrowing);
bool view_groups(const struct view_narrowing *narrowing);
// Sets matches[function] for those with this name or symbol; if there are none, for those from a file or
// module of this name; and failing that, for those in whose name this extended regular expression is found.
// Fails if nothing matches; a faulty expression is a usage error.
MUST_CHECK bool view_match(const struct profile *profile, const char *pattern, bool *matches,
                           struct error *err);

// In both, `row` is NULL for the whole. The ratio is NAN where there are too few samples to tell.
double view_own_amount(const struct view *view, const struct view_row *row, const struct metric *metric);
double view_instructions_per_cycle(const struct view *view, const struct view_row *row);

// NAN unless the count and the total are both whole. Calls are of all runs, even those that lack the metric.
double view_cost_per_call(const struct view *view, const struct view_row *row);

static inline double view_percent(const struct view *view, double amount)
{
    return metric_percent(view->metric, amount);
}

static inline double view_share(const struct view *view, const struct cost *part)
{
    return metric_percent(view->metric, part->amount);
}

// NULL unless the line's executions were counted.
static inline const struct profile_line *view_counted_line(const struct view *view,
                                                           const struct view_line *line)
{
    return profile_line_at(view->profile, view->rows.items[line->row].id, line->file, line->line);
}

// Whether totals are shared out by call counts, for lack of stacks.
static inline bool view_is_estimated(const struct view *view)
{
    return view->metric->lacks_callers;
}

// Whether it has spreads over ranks. Those are not narrowed.
static inline bool view_has_ranks(const struct view *view)
{
    return view->profile->rank_count > 1 && !view->derived;
}

// What fields in seconds hold: wall time in a view of that, and otherwise CPU time.
static inline const struct metric *view_time(const struct view *view)
{
    return view->metric->index == METRIC_WALL ? view->metric : &view->profile->metrics.items[METRIC_CPU];
}
