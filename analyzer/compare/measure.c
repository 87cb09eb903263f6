// docs/statistics.md explains the constants, and `make bench` tests them.
#include "analyzer/compare/measure.h"

#include <math.h>

// Standard deviations of the logarithm of a time.
static const double ASSUMED_NOISE = 0.25;   // Of a single run, which cannot show its own.
static const double CROWDED_NOISE = 0.4;    // The same for one function, if the run had to share its CPU.
static const double LEAST_DRIFT = 0.03;     // From one recording to the next, however steady their runs are.
static const double DRIFT_OVER_NOISE = 0.7; // What varies from run to run also drifts, by this much of it.

static double sampling_error_ns(const struct view *view, const struct profile_cost *part)
{
    // The kernel gives the whole time; only a classic file has to count it in samples.
    double counting_ns = view->profile->estimated ? sqrt(part->square_ns) : 0;
    if (part == &view->whole)
        return counting_ns;
    double sampled_ns = view->whole.ns - view->unsampled_ns;
    if (view->whole.samples == 0 || sampled_ns <= 0)
        return view->whole.ns / NORMAL_95;
    // Time without samples may belong to any function.
    return hypot(noise_sampling_ns(view, part) * view->whole.ns / sampled_ns, counting_ns);
}

// From 0 to 1. A run that was often off its CPU has probably shared its caches too.
static double crowding_of(const struct profile *profile)
{
    return profile->cpu_ns > 0 ? fmin(fmax((profile->elapsed_ns / profile->cpu_ns - 1.05) / 0.2, 0), 1) : 0;
}

struct measure measure_time(const struct view *view, const struct profile_cost *part)
{
    static const struct profile_cost nothing;
    part = part ? part : &nothing;
    double sums[PROFILE_BATCHES];
    for (int i = 0; i < PROFILE_BATCHES; i++)
        sums[i] = part->batch_ns[i];
    return (struct measure){profile_per_run(view->profile, part->ns),
                            profile_per_run(view->profile, sampling_error_ns(view, part)),
                            noise_of_mean(view->profile, sums),
                            part == &view->whole ? 0 : crowding_of(view->profile)};
}

struct measure measure_elapsed(const struct view *view)
{
    double sums[PROFILE_BATCHES] = {0}, sum = 0;
    ARRAY_EACH (run, view->profile->runs) {
        sums[run->batch] += run->elapsed_ns;
        sum += run->elapsed_ns;
    }
    return (struct measure){.mean = profile_per_run(view->profile, sum),
                            .scatter = noise_of_mean(view->profile, sums)};
}

struct measure measure_against(const struct view *view, const struct profile_cost *part,
                               const struct profile_cost *other)
{
    double ratio = part->ns / other->ns;
    double relative_variance = part->square_ns / pow(part->ns, 2) + other->square_ns / pow(other->ns, 2);
    return (struct measure){ratio, ratio * sqrt(relative_variance),
                            noise_of_ratio(view->profile, part, other), 0};
}

// Samples come at regular times, so they often scatter less than independent draws would. Runs can show that.
static double sampling_margin(struct measure measure)
{
    enum { WEIGHT_OF_THEORY = 3 };
    double theory = pow(measure.sampling_error, 2), freedom = measure.mean > 0 ? measure.scatter.freedom : 0;
    double seen = fmin(measure.scatter.variance, theory);
    return NORMAL_95 * sqrt((freedom * seen + WEIGHT_OF_THEORY * theory) / (freedom + WEIGHT_OF_THEORY));
}

// In logarithms: how far noise and drift may have moved the ratio.
static double machine_margin(const struct measure sides[2], double least_drift)
{
    // A load that is on one side alone moves the ratio most of all.
    double unseen =
        ASSUMED_NOISE + fmax(sides[0].crowding, sides[1].crowding) * (CROWDED_NOISE - ASSUMED_NOISE);
    double assumed = 0, seen = 0, welch = 0, cap = 0;
    for (const struct measure *side = sides; side < sides + 2; side++) {
        double freedom = side->scatter.freedom;
        assumed += pow(freedom ? least_drift : unseen, 2);
        cap += pow(unseen, 2);
        if (!freedom || side->mean <= 0)
            continue;
        // Theory overstates the sampling error of regular samples, and so would hide noise that can drift.
        double theory = pow(side->sampling_error, 2), noise = fmax(side->scatter.variance - theory / 2, 0);
        double variance =
            fmax(side->scatter.variance - theory, 0) + pow(DRIFT_OVER_NOISE, 2) * (freedom + 1) * noise;
        variance /= pow(side->mean, 2);
        seen += variance;
        welch += variance * variance / freedom;
    }
    double margin =
        hypot(NORMAL_95 * sqrt(assumed), seen > 0 ? student_95(seen * seen / welch) * sqrt(seen) : 0);
    // Student's factor is huge for two runs, which should never say much less than one.
    return fmin(margin, NORMAL_95 * sqrt(cap + seen));
}

// Zou and Donner's recovery of variance, on logarithms: each side's own limits, added in quadrature.
static double upper_limit(struct measure from, struct measure to, double machine)
{
    double least = from.mean - sampling_margin(from), most = to.mean + sampling_margin(to);
    if (least <= 0)
        return INFINITY;
    if (to.mean <= 0)
        return most / from.mean * exp(hypot(log(from.mean / least), machine));
    return to.mean / from.mean * exp(hypot(hypot(log(from.mean / least), log(most / to.mean)), machine));
}

static struct interval ratio_within(struct measure from, struct measure to, double machine)
{
    if (from.mean <= 0 && to.mean <= 0)
        return (struct interval){NAN, NAN, NAN};
    double inverse = upper_limit(to, from, machine);
    return (struct interval){from.mean > 0 ? to.mean / from.mean : INFINITY,
                             inverse > 0 ? 1 / inverse : INFINITY, upper_limit(from, to, machine)};
}

struct interval measure_ratio(struct measure from, struct measure to)
{
    return ratio_within(from, to, machine_margin((struct measure[]){from, to}, LEAST_DRIFT));
}

struct interval measure_relative_ratio(struct measure from, struct measure to)
{
    return ratio_within(from, to, machine_margin((struct measure[]){from, to}, LEAST_DRIFT / 2));
}

struct interval measure_sampled_ratio(struct measure from, struct measure to)
{
    return ratio_within(from, to, 0);
}
