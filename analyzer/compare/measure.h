// measure.h: a time per run with what is known of its error. Private to this folder.
#pragma once
#include "analyzer/util/statistics.h"
#include "analyzer/view/noise.h"

struct measure {
    double mean;
    double sampling_error; // The standard error of the mean from sampling alone.
    struct scatter scatter;
    double crowding; // From 0 to 1: how far other work seems to have disturbed it.
};

// `part` may be NULL, for a function that the view lacks.
struct measure measure_time(const struct view *view, const struct profile_cost *part);
struct measure measure_elapsed(const struct view *view);
// The time of `part` over that of `other`, run by run. Both have some time.
struct measure measure_against(const struct view *view, const struct profile_cost *part,
                               const struct profile_cost *other);

// `to` over `from`, allowing for sampling, for noise and for drift between the two recordings.
struct interval measure_ratio(struct measure from, struct measure to);
// The same for two results of measure_against, from which the drift that all code shares has cancelled.
struct interval measure_relative_ratio(struct measure from, struct measure to);
// The same, allowing for sampling alone.
struct interval measure_sampled_ratio(struct measure from, struct measure to);
