// noise.h: how far a share or a time may be off, through sampling and from one run to the next.
// docs/statistics.md derives these. view.h declares view_margin, which draws on both.
#pragma once
#include "analyzer/view/view.h"

// The variance of a mean over runs, as the batches of runs show it. It includes the sampling error.
struct scatter {
    double variance;
    double freedom; // 0 for a single run, where the variance is unknown and given as 0.
};

// Of the mean per run of something whose sum in each batch is given.
struct scatter noise_of_mean(const struct profile *profile, const double sums[PROFILE_BATCHES]);
// Of the time of `part` over that of `other`.
struct scatter noise_of_ratio(const struct profile *profile, const struct profile_cost *part,
                              const struct profile_cost *other);
// The standard error that sampling leaves in the time of `part`, summed over all runs.
double noise_sampling_ns(const struct view *view, const struct profile_cost *part);
// Half a 95% interval, from a standard error that is known and a scatter that may exceed it.
double noise_margin(double sampling_error, struct scatter scatter);
