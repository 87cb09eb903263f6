// per_run.h: what one run costs on average, and how two profiles' averages compare, with 95% intervals.
// docs/statistics.md derives them. Times are in nanoseconds.
#pragma once
#include "analyzer/util/statistics.h"
#include "analyzer/view/view.h"

// `part` is any cost of the view, such as a row's `own` or `total`, or `&view->whole`; a zeroed one stands
// for a function that no sample hit. The interval covers sampling and, with several runs, their scatter.
struct interval per_run_time(const struct view *view, const struct profile_cost *part);
struct interval per_run_elapsed(const struct view *view);

// `before` over `after`, in CPU time less the profiler's and in elapsed time. These intervals also allow for
// the machine's speed having drifted between the two recordings.
struct interval per_run_speedup(const struct view *before, const struct view *after);
struct interval per_run_elapsed_speedup(const struct view *before, const struct view *after);
