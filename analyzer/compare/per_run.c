#include "analyzer/compare/per_run.h"
#include "analyzer/compare/measure.h"

#include <math.h>

static struct interval around(struct measure measure)
{
    double margin = noise_margin(measure.sampling_error, measure.scatter);
    return (struct interval){measure.mean, fmax(measure.mean - margin, 0), measure.mean + margin};
}

struct interval per_run_time(const struct view *view, const struct profile_cost *part)
{
    return around(measure_time(view, part));
}

struct interval per_run_elapsed(const struct view *view)
{
    return around(measure_elapsed(view));
}

struct interval per_run_speedup(const struct view *before, const struct view *after)
{
    return measure_ratio(measure_time(after, &after->whole), measure_time(before, &before->whole));
}

struct interval per_run_elapsed_speedup(const struct view *before, const struct view *after)
{
    return measure_ratio(measure_elapsed(after), measure_elapsed(before));
}
