// noise.h: how far a share or an amount may be off, through sampling and from one run to the next.
// man/hprof.7 derives these. Each cost is a part of the metric's whole.
#pragma once
#include "analyzer/profile/metric.h"

// The variance of a mean over runs, as the batches of runs show it. It includes the sampling error.
struct scatter {
    double variance;
    double freedom; // 0 for a single run, where the variance is unknown and given as 0.
};

// Of the mean per run.
struct scatter noise_of_mean(const struct metric *metric, const struct cost *part);
// Of the amount of `part` over that of `other`.
struct scatter noise_of_ratio(const struct metric *metric, const struct cost *part, const struct cost *other);
// The standard error that sampling leaves in the amount, summed over all runs.
double noise_of_sampling(const struct metric *metric, const struct cost *part);
// What one sample stands for, with heavy samples counting for more; 0 without any.
double noise_sample_weight(const struct metric *metric);
// Half a 95% interval, from a standard error that is known and a scatter that may exceed it.
double noise_margin(double sampling_error, struct scatter scatter);
// Half the width of a 95% interval around the share of `part`, in points. It covers sampling and, with
// several runs, their scatter.
double noise_margin_of_share(const struct metric *metric, const struct cost *part);
