// measure.h: a time per run with what is known of its error. Private to this folder.
#pragma once
#include "analyzer/util/statistics.h"
#include "analyzer/view/noise.h"

struct measure {
    double mean, runs;
    double sampling_error; // The standard error of the mean from sampling alone.
    struct scatter scatter;
};

struct measure measure_time(const struct view *view, const struct profile_cost *part);
struct measure measure_elapsed(const struct view *view);
// `to` over `from`, allowing for noise and for drift between the two recordings.
struct interval measure_ratio(struct measure from, struct measure to);
