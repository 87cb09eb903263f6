// diff.h: what changed between two profiles, function by function and per run. It borrows both views.
#pragma once
#include "analyzer/compare/per_run.h"

enum diff_verdict { DIFF_SAME, DIFF_LESS, DIFF_MORE, DIFF_NEW, DIFF_GONE };
enum { DIFF_BEFORE, DIFF_AFTER, DIFF_SIDES };

// What a verdict rests on. Only the first is the plain reading of the ratio's interval.
enum diff_evidence { DIFF_BY_TIME, DIFF_BY_CALLS, DIFF_BY_TOTAL, DIFF_BY_PARTS };

// Counts that differ by less than this part are no news: many programs hash addresses or draw random numbers.
#define DIFF_CALLS_JITTER 0.02

struct diff_change {
    double amounts[DIFF_SIDES]; // Per run.
    struct interval ratio; // After over before; may be infinite, and is NAN if neither side has any cost.
    enum diff_verdict verdict;
    enum diff_evidence evidence;
};

struct diff_row {
    const struct profile_function *function; // From the later profile, if that has it.
    const struct view_row *rows[DIFF_SIDES]; // NULL on a side that lacks it.
    double calls[DIFF_SIDES];                // Per run; NAN where not counted.
    struct diff_change own;   // With the library code folded into it. This is the row's verdict.
    struct diff_change total; // With all that it called.
    bool inlined[DIFF_SIDES]; // Inlined on that side alone, so its calls or time moved.
    bool is_same_build;       // Both sides ran the very module that holds it.
    bool has_namesake;
};

// A zeroed one is for two recordings that were made one after the other.
struct diff_options {
    bool is_paired;  // The sides took turns, run for run.
    bool is_interim; // More runs may follow, and every look is another chance of a false verdict.
};

// The intervals of a diff hold all at once, at 95%.
struct diff {
    struct diff_options options;
    const struct view *views[DIFF_SIDES];
    struct diff_change whole;   // Less the profiler's part.
    struct diff_change elapsed; // All zero for a classic file.
    double drift;               // The factor that all parts share, and that may be the machine's doing; or 1.
    double changed;             // What the rows with a verdict of change add to a run; negative if they save.
    ARRAY(struct diff_row) rows;     // By falling gain or loss in `own`.
    uint32_t *row_of[DIFF_SIDES];    // For each row of that view, its row here; PROFILE_NONE for [unsampled].
    bool hides_inlining[DIFF_SIDES]; // The side may be optimised, and nothing says what was inlined.
    ARRAY(char *) notes;             // What else differs between the recordings, in sentences.
};

// Both views are by the same metric.
struct diff *diff_create(const struct view *before, const struct view *after, struct diff_options options);
void diff_free(struct diff *diff); // Accepts NULL.
// Whether more runs would add little: the changes that were found explain the whole's, or none that matters
// can still hide.
bool diff_is_settled(const struct diff *diff);
// "same", "less", "more", "new" or "gone"; but "faster" and "slower" of CPU time.
const char *diff_verdict_name(const struct metric *metric, enum diff_verdict verdict);

static inline const struct metric *diff_metric(const struct diff *diff)
{
    return diff->views[DIFF_AFTER]->metric;
}
