// man/hprof.7 explains the constants, and `make bench` tests them.
#include "analyzer/compare/measure.h"

#include <math.h>

// Standard deviations of the logarithm of a time.
static const double ASSUMED_NOISE = 0.25;   // Of a single run, which cannot show its own.
static const double CROWDED_NOISE = 0.4;    // The same for one function, if the run had to share its CPU.
static const double LEAST_DRIFT = 0.03;     // From one recording to the next, however steady their runs are.
static const double LEAST_BIAS = 0.005;     // Between two commands that take turns.
static const double DRIFT_OVER_NOISE = 0.7; // What varies from run to run also drifts, by this much of it.
static const double STEADINESS = 0.8;       // Of a sampled count that hardly depends on the machine's load.

static double sampling_error(const struct profile *profile, const struct metric *metric,
                             const struct cost *part)
{
    // The kernel gives the whole amount; only a classic file has to count it in samples.
    double counting = profile->estimated ? sqrt(part->squares) : 0, whole = metric->whole.amount;
    if (part == &metric->whole || metric_is_exact(metric))
        return counting;
    double sampled = whole - metric->unsampled;
    if (metric->whole.samples == 0 || sampled <= 0)
        return whole / NORMAL_95;
    // What has no samples may belong to any function.
    return hypot(noise_of_sampling(metric, part) * whole / sampled, counting);
}

// From 0 to 1. A run that was often off its CPU has probably shared its caches too.
static double crowding_of(const struct profile *profile)
{
    return profile->cpu_ns > 0 ? fmin(fmax((profile->elapsed_ns / profile->cpu_ns - 1.05) / 0.2, 0), 1) : 0;
}

static double steadiness_of(const struct metric *metric)
{
    return metric_is_exact(metric) ? 1 : metric->is_steady ? STEADINESS : 0;
}

struct measure measure_cost(const struct profile *profile, const struct metric *metric,
                            const struct cost *part)
{
    static const struct cost nothing;
    part = part ? part : &nothing;
    return (struct measure){metric_per_run(metric, part->amount),
                            metric_per_run(metric, sampling_error(profile, metric, part)),
                            noise_of_mean(metric, part), part == &metric->whole ? 0 : crowding_of(profile),
                            steadiness_of(metric)};
}

// Only the runs that were timed count.
struct cost measure_elapsed_cost(const struct profile *profile)
{
    struct cost elapsed = {0};
    ARRAY_EACH (run, profile->runs)
        if (run->metrics & 1U << METRIC_CPU) {
            elapsed.batches[run->batch] += (float)run->elapsed_ns;
            elapsed.amount += run->elapsed_ns;
        }
    return elapsed;
}

struct measure measure_elapsed(const struct profile *profile)
{
    const struct metric *cpu = profile_cpu(profile);
    struct cost elapsed = measure_elapsed_cost(profile);
    return (struct measure){.mean = metric_per_run(cpu, elapsed.amount),
                            .scatter = noise_of_mean(cpu, &elapsed)};
}

// Samples come at regular times, so they often scatter less than independent draws would. Runs can show that.
static double sampling_margin(struct measure measure, double z)
{
    enum { WEIGHT_OF_THEORY = 3 };
    double theory = pow(measure.sampling_error, 2), freedom = measure.mean > 0 ? measure.scatter.freedom : 0;
    double seen = fmin(measure.scatter.variance, theory);
    double blend = (freedom * seen + WEIGHT_OF_THEORY * theory) / (freedom + WEIGHT_OF_THEORY);
    return fmin(z * sqrt(theory), student_factor(freedom + WEIGHT_OF_THEORY, z) * sqrt(blend));
}

// In logarithms: how far noise and drift may have moved the ratio. Much of that strikes all rows at once, so
// its chances do not fully add up over them, and it gets a factor only halfway to `z`.
static double machine_margin(const struct measure sides[2], double z)
{
    // A load that is on one side alone moves the ratio most of all.
    double unseen =
        ASSUMED_NOISE + fmax(sides[0].crowding, sides[1].crowding) * (CROWDED_NOISE - ASSUMED_NOISE);
    double assumed = 0, seen = 0, welch = 0, cap = 0;
    for (const struct measure *side = sides; side < sides + 2; side++) {
        double freedom = side->scatter.freedom;
        assumed += pow((1 - side->steadiness) * (freedom ? LEAST_DRIFT : unseen), 2);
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
    double halfway = (NORMAL_95 + z) / 2;
    double margin = hypot(halfway * sqrt(assumed),
                          seen > 0 ? student_factor(seen * seen / welch, halfway) * sqrt(seen) : 0);
    // Student's factor is huge for two runs, which should never say much less than one.
    return fmin(margin, halfway * sqrt(cap + seen));
}

// Zou and Donner's recovery of variance, on logarithms: each side's own limits, added in quadrature.
static double upper_limit(struct measure from, struct measure to, double machine, double z)
{
    double least = from.mean - sampling_margin(from, z), most = to.mean + sampling_margin(to, z);
    if (least <= 0)
        return INFINITY;
    if (to.mean <= 0)
        return most / from.mean * exp(hypot(log(from.mean / least), machine));
    return to.mean / from.mean * exp(hypot(hypot(log(from.mean / least), log(most / to.mean)), machine));
}

static struct interval ratio_within(struct measure from, struct measure to, double machine, double z)
{
    if (from.mean <= 0 && to.mean <= 0)
        return (struct interval){NAN, NAN, NAN};
    double ratio = from.mean > 0 ? to.mean / from.mean : INFINITY;
    if (machine == 0 && from.sampling_error == 0 && to.sampling_error == 0)
        return (struct interval){ratio, ratio, ratio};
    double inverse = upper_limit(to, from, machine, z);
    return (struct interval){ratio, inverse > 0 ? 1 / inverse : INFINITY, upper_limit(from, to, machine, z)};
}

struct interval measure_ratio(struct measure from, struct measure to, double z)
{
    return ratio_within(from, to, machine_margin((struct measure[]){from, to}, z), z);
}

struct interval measure_paired_ratio(struct measure from, struct measure to, struct scatter scatter, double z)
{
    double machine = machine_margin((struct measure[]){from, to}, z);
    if (scatter.freedom && from.mean > 0 && to.mean > 0) {
        // The scatter includes sampling, which ratio_within adds again.
        double seen = student_factor(scatter.freedom, z) * sqrt(scatter.variance) / (to.mean / from.mean);
        double sampling = hypot(sampling_margin(from, z) / from.mean, sampling_margin(to, z) / to.mean);
        double noise = sqrt(fmax(seen * seen - sampling * sampling, 0));
        machine = fmin(machine, hypot(noise, NORMAL_95 * LEAST_BIAS * (1 - to.steadiness)));
    }
    return ratio_within(from, to, machine, z);
}

struct interval measure_sampled_ratio(struct measure from, struct measure to, double z)
{
    return ratio_within(from, to, 0, z);
}
