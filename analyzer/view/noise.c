#include "analyzer/view/noise.h"
#include "analyzer/util/statistics.h"

#include <math.h>

// The variance of sum(y) / sum(x), from how far each batch's y lies from what its x predicts.
static struct scatter scatter_of_ratio(const struct profile *profile, const double y[PROFILE_BATCHES],
                                       const double x[PROFILE_BATCHES])
{
    double sum_y = 0, sum_x = 0, batches = 0, squares = 0;
    for (int i = 0; i < PROFILE_BATCHES; i++) {
        sum_y += y[i];
        sum_x += x[i];
        batches += profile->batch_runs[i] > 0;
    }
    if (batches < 2 || sum_x <= 0)
        return (struct scatter){0};
    for (int i = 0; i < PROFILE_BATCHES; i++)
        squares += pow(y[i] - x[i] * sum_y / sum_x, 2);
    return (struct scatter){squares * batches / (batches - 1) / (sum_x * sum_x), batches - 1};
}

struct scatter noise_of_mean(const struct profile *profile, const double sums[PROFILE_BATCHES])
{
    double runs[PROFILE_BATCHES];
    for (int i = 0; i < PROFILE_BATCHES; i++)
        runs[i] = profile->batch_runs[i];
    return scatter_of_ratio(profile, sums, runs);
}

// A share is p = sum(w x) / sum(w), where w is a sample's weight and x says whether it fell in the part. Its
// variance is sum(w^2 (x - p)^2) / sum(w)^2, and n equal samples would have p (1 - p) / n: equating the two
// gives the effective n. That is optimistic for a part that only light samples happened to hit, so n is held
// to Kish's sum(w)^2 / sum(w^2). Agresti and Coull's interval then stays honest for few samples and near 0
// or 1.
double noise_sampling_ns(const struct view *view, const struct profile_cost *part)
{
    const double z = NORMAL_95;
    double sampled_ns = view->whole.ns - view->unsampled_ns;
    if (sampled_ns <= 0 || view->whole.square_ns <= 0)
        return 0;
    double p = part->square_ns > 0 ? fmin(part->ns / sampled_ns, 1) : 0;
    double outside = fmax(view->whole.square_ns - part->square_ns, 0);
    double variance = (part->square_ns * (1 - p) * (1 - p) + outside * p * p) / (sampled_ns * sampled_ns);
    double n = sampled_ns * sampled_ns / view->whole.square_ns;
    if (variance > 0 && p < 1 - 1e-9)
        n = fmin(n, p * (1 - p) / variance);
    double centre = (n * p + z * z / 2) / (n + z * z);
    return sqrt(centre * (1 - centre) / (n + z * z)) * sampled_ns;
}

double noise_margin(double sampling_error, struct scatter scatter)
{
    double excess = fmax(scatter.variance - sampling_error * sampling_error, 0);
    return hypot(NORMAL_95 * sampling_error, excess > 0 ? student_95(scatter.freedom) * sqrt(excess) : 0);
}

struct scatter noise_of_ratio(const struct profile *profile, const struct profile_cost *part,
                              const struct profile_cost *other)
{
    double parts[PROFILE_BATCHES], wholes[PROFILE_BATCHES];
    for (int i = 0; i < PROFILE_BATCHES; i++) {
        parts[i] = part->batch_ns[i];
        wholes[i] = other->batch_ns[i];
    }
    return scatter_of_ratio(profile, parts, wholes);
}

double view_margin(const struct view *view, const struct profile_cost *part)
{
    double sampling_error = view_percent(view, noise_sampling_ns(view, part)) / 100;
    return fmin(100 * noise_margin(sampling_error, noise_of_ratio(view->profile, part, &view->whole)), 100);
}
