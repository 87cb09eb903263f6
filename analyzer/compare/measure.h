// measure.h: a cost per run with what is known of its error. Private to this folder.
#pragma once
#include "analyzer/util/statistics.h"
#include "analyzer/view/view.h"

struct measure {
    double mean;
    double sampling_error; // The standard error of the mean from sampling alone.
    struct scatter scatter;
    double crowding; // From 0 to 1: how far other work seems to have disturbed it.
    double
        steadiness; // From 0 for a time to 1 for an exact count: how much of the machine's noise it escapes.
};

// `part` may be NULL, for a function that the profile lacks.
struct measure measure_cost(const struct profile *profile, const struct metric *metric,
                            const struct cost *part);
struct measure measure_elapsed(const struct profile *profile);
// A run's elapsed time as a cost, in the batches of CPU time.
struct cost measure_elapsed_cost(const struct profile *profile);

// `to` over `from`, allowing for sampling, for noise and for drift between the two recordings. What was
// measured gets `z` standard errors, which is NORMAL_95 for an interval that stands alone.
struct interval measure_ratio(struct measure from, struct measure to, double z);
// The same for runs that took turns, so that drift cancels. `scatter` is that of the ratio.
struct interval measure_paired_ratio(struct measure from, struct measure to, struct scatter scatter,
                                     double z);
// The same, allowing for sampling alone.
struct interval measure_sampled_ratio(struct measure from, struct measure to, double z);
