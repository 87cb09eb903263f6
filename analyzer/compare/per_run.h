// per_run.h: what one run costs on average, and how two profiles' averages compare, with 95% intervals.
// man/hprof.7 derives them.
#pragma once
#include "analyzer/util/statistics.h"
#include "analyzer/view/view.h"

// `part` is any cost in that metric, such as a row's `own` or `total`, or `&metric->whole`; a zeroed one
// stands for a function that no sample hit. The interval covers sampling and, with several runs, their
// scatter.
struct interval per_run_cost(const struct profile *profile, const struct metric *metric,
                             const struct cost *part);
struct interval per_run_whole(const struct profile *profile, const struct metric *metric);
struct interval per_run_elapsed(const struct profile *profile);

// `before` over `after`, in a metric of each and in elapsed time. These intervals also allow for the
// machine's speed having drifted between the two recordings.
struct interval per_run_gain(const struct profile *before, const struct metric *of_before,
                             const struct profile *after, const struct metric *of_after);
struct interval per_run_speedup(const struct profile *before, const struct profile *after); // In CPU time.
struct interval per_run_elapsed_speedup(const struct profile *before, const struct profile *after);
