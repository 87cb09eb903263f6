// A shared machine can run at one speed for a whole recording and at another for the next, so the scatter of
// the runs says nothing of it. It shows as a change that all functions share, which an edit seldom makes.
#include "analyzer/compare/drift.h"

#include <math.h>

static const double LEADING_PERCENT =
    20;                                 // Such a function is a part by itself. The others form one together,
static const double LEAST_PERCENT = 10; // if they have this much.
static const double MOST_DRIFT = 2;
static const double SENSITIVITY = 2; // Some code suffers this many times as much, on a logarithmic scale.

bool drift_arguments_agree(const struct diff *diff)
{
    const struct profile_process *before = profile_program_process(diff->views[DIFF_BEFORE]->profile);
    const struct profile_process *after = profile_program_process(diff->views[DIFF_AFTER]->profile);
    return before && after && strcmp(before->arguments, after->arguments) == 0;
}

static bool differ(const char *a, const char *b)
{
    return a && b && strcmp(a, b) != 0;
}

static double calls_per_run(const struct profile *profile)
{
    double calls = 0;
    ARRAY_EACH (arc, profile->arcs)
        calls += (double)arc->calls;
    return profile_per_run(profile, calls);
}

// Other input, other flags or another number of calls can make everything faster or slower.
static bool has_other_cause(const struct diff *diff)
{
    const struct profile *before = diff->views[DIFF_BEFORE]->profile,
                         *after = diff->views[DIFF_AFTER]->profile;
    const struct profile_module *old = profile_program(before), *new = profile_program(after);
    return !drift_arguments_agree(diff) || differ(old->compiler, new->compiler) ||
           differ(old->flags, new->flags) ||
           fabs(calls_per_run(after) - calls_per_run(before)) > DIFF_CALLS_JITTER * calls_per_run(before);
}

struct part {
    double amounts[DIFF_SIDES]; // Per run.
};

static bool has_share(const struct diff *diff, struct part part, double percent)
{
    for (int side = 0; side < DIFF_SIDES; side++) {
        const struct metric *metric = diff->views[side]->metric;
        if (metric_percent(metric, part.amounts[side] * metric->runs) >= percent)
            return true;
    }
    return false;
}

// The range of the parts' ratios.
static void include(struct interval *range, struct part part)
{
    double ratio = part.amounts[DIFF_AFTER] / part.amounts[DIFF_BEFORE];
    range->low = fmin(range->low, ratio);
    range->high = fmax(range->high, ratio);
}

double drift_shared_by_all(const struct diff *diff)
{
    // A single run's allowance is as wide already.
    if (diff->options.is_paired || !metric_follows_load(diff_metric(diff)) ||
        MIN(diff->views[DIFF_BEFORE]->metric->runs, diff_metric(diff)->runs) < 2 || has_other_cause(diff))
        return 1;
    struct interval range = {NAN, NAN, NAN};
    struct part rest = {0};
    size_t leaders = 0;
    ARRAY_EACH (row, diff->rows) {
        struct part part = {0};
        for (int side = 0; side < DIFF_SIDES; side++)
            if (row->rows[side])
                part.amounts[side] = metric_per_run(diff->views[side]->metric, row->rows[side]->own.amount);
        bool leads = has_share(diff, part, LEADING_PERCENT);
        if (leads)
            include(&range, part);
        leaders += leads;
        for (int side = 0; side < DIFF_SIDES; side++)
            rest.amounts[side] += leads ? 0 : part.amounts[side];
    }
    if (has_share(diff, rest, LEAST_PERCENT))
        include(&range, rest);
    else if (leaders < 2)
        return 1; // One function has nothing to be compared with.
    return range.low > 1 ? range.low : range.high < 1 ? range.high : 1;
}

struct interval drift_allow_for(struct interval ratio, double drift)
{
    double most = fmin(fmax(pow(drift, SENSITIVITY), 1 / MOST_DRIFT), MOST_DRIFT);
    *(most > 1 ? &ratio.low : &ratio.high) /= most;
    return ratio;
}
