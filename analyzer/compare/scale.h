// scale.h: how each function's calls and cost grow over profiles of several input sizes. It borrows the
// views.
#pragma once
#include "analyzer/compare/growth.h"
#include "analyzer/view/misses.h"
#include "analyzer/view/view.h"

struct scale_series {
    struct growth_point *points; // One for each size: calls, or the views' metric, per run.
    struct growth_fit fit;
    double predicted; // At the scale's `predict_size`; NAN without one, or without a model.
};

struct scale_row {
    const struct profile_function *function;
    struct scale_series calls;
    struct scale_series work;    // Its calls and those that it made; its cost grows at least as fast.
    struct scale_series own;     // In the function and the library code folded into it.
    struct scale_series total;   // With all that it called.
    struct miss_figures *misses; // In `own`, for each size.
    bool has_namesake;
};

struct scale {
    size_t size_count;
    const double *sizes; // Rising.
    const struct view *const *views;
    struct scale_series whole;    // Less the profiler's part.
    struct miss_figures *misses;  // Of the whole, for each size.
    ARRAY(struct scale_row) rows; // By falling `own` at the largest size, then calls.
    double predict_size;          // 0 for no prediction.
    // The row predicted to cost most there, and one that the data cannot rule out; or PROFILE_NONE.
    uint32_t dominant, contender;
    char *const *warnings; // About the recording. Its maker sets and owns them.
    size_t warning_count;
};

// Both arrays have `count` entries, and outlive the result.
struct scale *scale_create(const double *sizes, const struct view *const *views, size_t count,
                           double predict_size);
void scale_free(struct scale *scale); // Accepts NULL.

static inline const struct metric *scale_metric(const struct scale *scale)
{
    return scale->views[0]->metric;
}
