#include "analyzer/profile/noise.h"
#include "analyzer/util/statistics.h"

#include <float.h>
#include <math.h>

enum { ROUNDINGS = 8 };

// The variance of sum(y) / sum(x), from how far each batch's y lies from what its x predicts.
struct scatter noise_of_ratio(const struct metric *metric, const struct cost *part, const struct cost *other)
{
    const float *y = part->batches, *x = other->batches;
    double sum_y = 0, sum_x = 0, batches = 0, squares = 0;
    for (int i = 0; i < COST_BATCHES; i++) {
        sum_y += y[i];
        sum_x += x[i];
        batches += metric->batch_runs[i] > 0;
    }
    if (batches < 2 || sum_x <= 0)
        return (struct scatter){0};
    for (int i = 0; i < COST_BATCHES; i++)
        squares += pow(y[i] - x[i] * sum_y / sum_x, 2);
    // Batches are floats. What their rounding could explain is no scatter, or exact counts would have some.
    if (squares <= pow(ROUNDINGS * FLT_EPSILON * sum_y, 2))
        squares = 0;
    return (struct scatter){squares * batches / (batches - 1) / (sum_x * sum_x), batches - 1};
}

struct scatter noise_of_mean(const struct metric *metric, const struct cost *part)
{
    struct cost runs = {0};
    for (int i = 0; i < COST_BATCHES; i++)
        runs.batches[i] = (float)metric->batch_runs[i];
    return noise_of_ratio(metric, part, &runs);
}

// A share is p = sum(w x) / sum(w), where w is a sample's weight and x says whether it fell in the part. Its
// variance is sum(w^2 (x - p)^2) / sum(w)^2, and n equal samples would have p (1 - p) / n: equating the two
// gives the effective n. That is optimistic for a part that only light samples happened to hit, so n is held
// to Kish's sum(w)^2 / sum(w^2). Agresti and Coull's interval then stays honest for few samples and near 0
// or 1.
double noise_of_sampling(const struct metric *metric, const struct cost *part)
{
    const double z = NORMAL_95;
    double sampled = metric->whole.amount - metric->unsampled;
    if (sampled <= 0 || metric->whole.squares <= 0)
        return 0;
    double p = part->squares > 0 ? fmin(part->amount / sampled, 1) : 0;
    double outside = fmax(metric->whole.squares - part->squares, 0);
    double variance = (part->squares * (1 - p) * (1 - p) + outside * p * p) / (sampled * sampled);
    double n = sampled * sampled / metric->whole.squares;
    if (variance > 0 && p < 1 - 1e-9)
        n = fmin(n, p * (1 - p) / variance);
    double centre = (n * p + z * z / 2) / (n + z * z);
    // Of events that can be counted, only those between the samples are in doubt: none at a period of 1.
    double unseen = metric->unit == METRIC_COUNT ? fmax(1 - 1 / noise_sample_weight(metric), 0) : 1;
    return sqrt(unseen * centre * (1 - centre) / (n + z * z)) * sampled;
}

double noise_sample_weight(const struct metric *metric)
{
    double sampled = metric->whole.amount - metric->unsampled;
    return sampled > 0 ? metric->whole.squares / sampled : 0;
}

double noise_margin(double sampling_error, struct scatter scatter)
{
    double excess = fmax(scatter.variance - sampling_error * sampling_error, 0);
    return hypot(NORMAL_95 * sampling_error, excess > 0 ? student_95(scatter.freedom) * sqrt(excess) : 0);
}

double noise_margin_of_share(const struct metric *metric, const struct cost *part)
{
    double sampling_error = metric_percent(metric, noise_of_sampling(metric, part)) / 100;
    return fmin(100 * noise_margin(sampling_error, noise_of_ratio(metric, part, &metric->whole)), 100);
}
