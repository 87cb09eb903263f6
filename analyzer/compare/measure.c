#include "analyzer/compare/measure.h"
#include "analyzer/compare/per_run.h"

#include <math.h>

// Relative standard deviations of a time: from run to run where no runs show it, and between recordings.
static const double ASSUMED_NOISE = 0.12, DRIFT = 0.04;

struct measure measure_time(const struct view *view, const struct profile_cost *part)
{
    const struct profile *profile = view->profile;
    double sums[PROFILE_BATCHES];
    for (int i = 0; i < PROFILE_BATCHES; i++)
        sums[i] = part->batch_ns[i];
    // The kernel gives the whole; only a classic file has to count it in samples.
    double error = part != &view->whole ? noise_sampling_ns(view, part) : 0;
    return (struct measure){
        .mean = per_run(profile, part->ns),
        .runs = (double)MAX(profile->runs.count, 1),
        .sampling_error = per_run(profile, profile->estimated ? hypot(error, sqrt(part->square_ns)) : error),
        .scatter = noise_of_mean(profile, sums)};
}

struct measure measure_elapsed(const struct view *view)
{
    const struct profile *profile = view->profile;
    double sums[PROFILE_BATCHES] = {0}, sum = 0;
    ARRAY_EACH (run, profile->runs) {
        sums[run->batch] += run->elapsed_ns;
        sum += run->elapsed_ns;
    }
    return (struct measure){.mean = per_run(profile, sum),
                            .runs = (double)MAX(profile->runs.count, 1),
                            .scatter = noise_of_mean(profile, sums)};
}

static double relative_margin(struct measure measure)
{
    double margin = noise_margin(measure.sampling_error, measure.scatter) / measure.mean;
    return hypot(margin, NORMAL_95 * (measure.scatter.freedom ? DRIFT : ASSUMED_NOISE));
}

struct interval measure_ratio(struct measure from, struct measure to)
{
    if (from.mean <= 0 || to.mean <= 0)
        return (struct interval){NAN, NAN, NAN};
    double ratio = to.mean / from.mean, factor = exp(hypot(relative_margin(from), relative_margin(to)));
    return (struct interval){ratio, ratio / factor, ratio * factor};
}
