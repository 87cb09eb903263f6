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
// The amount of `part` over that of `other`, run by run. Neither is zero.
struct measure measure_against(const struct metric *metric, const struct cost *part,
                               const struct cost *other);

// `to` over `from`, allowing for sampling, for noise and for drift between the two recordings.
struct interval measure_ratio(struct measure from, struct measure to);
// The same for two results of measure_against, from which the drift that all code shares has cancelled.
struct interval measure_relative_ratio(struct measure from, struct measure to);
// The same, allowing for sampling alone.
struct interval measure_sampled_ratio(struct measure from, struct measure to);
