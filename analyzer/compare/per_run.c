#include "analyzer/compare/per_run.h"
#include "analyzer/compare/measure.h"

#include <math.h>

static struct interval around(struct measure measure)
{
    double margin = noise_margin(measure.sampling_error, measure.scatter);
    return (struct interval){measure.mean, fmax(measure.mean - margin, 0), measure.mean + margin};
}

struct interval per_run_cost(const struct profile *profile, const struct metric *metric,
                             const struct cost *part)
{
    return around(measure_cost(profile, metric, part));
}

struct interval per_run_whole(const struct profile *profile, const struct metric *metric)
{
    struct interval whole = per_run_cost(profile, metric, &metric->whole);
    // The events after each thread's last sample were not seen.
    if (metric->unit == METRIC_COUNT && !metric_is_exact(metric))
        whole.high += metric->whole.amount > 0
                          ? fmax(noise_sample_weight(metric) - 1, 0) *
                                profile_per_run(profile, (double)profile_thread_count(profile))
                          : INFINITY;
    return whole;
}

struct interval per_run_elapsed(const struct profile *profile)
{
    return around(measure_elapsed(profile));
}

struct interval per_run_gain(const struct profile *before, const struct metric *of_before,
                             const struct profile *after, const struct metric *of_after)
{
    return measure_ratio(measure_cost(after, of_after, &of_after->whole),
                         measure_cost(before, of_before, &of_before->whole), NORMAL_95);
}

struct interval per_run_speedup(const struct profile *before, const struct profile *after)
{
    return per_run_gain(before, profile_cpu(before), after, profile_cpu(after));
}

struct interval per_run_elapsed_speedup(const struct profile *before, const struct profile *after)
{
    return measure_ratio(measure_elapsed(after), measure_elapsed(before), NORMAL_95);
}
