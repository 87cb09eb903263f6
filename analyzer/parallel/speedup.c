#include "analyzer/parallel/losses.h"

#include <math.h>

// The mean elapsed time of some runs.
struct timing {
    double mean_ns;
    double variance; // Of the mean, relative to its square; NAN for a single run.
    double freedom;
};

static double elapsed_ns(const struct speedup_runs *runs, size_t run)
{
    return fmax(runs->elapsed_ns ? runs->elapsed_ns[run] : runs->profile->runs.items[run].elapsed_ns, 1);
}

static struct timing timing_of(const struct speedup_runs *runs)
{
    size_t count = runs->profile->runs.count;
    struct timing timing = {.freedom = (double)count - 1};
    for (size_t i = 0; i < count; i++)
        timing.mean_ns += elapsed_ns(runs, i) / (double)count;
    for (size_t i = 0; i < count; i++)
        timing.variance += pow(elapsed_ns(runs, i) / timing.mean_ns - 1, 2);
    timing.variance = count > 1 ? timing.variance / timing.freedom / (double)count : NAN;
    return timing;
}

// Symmetric in the logarithm, so that it stays positive.
static struct interval around(double value, double variance, double freedom)
{
    double factor = isnan(variance) ? NAN : exp(student_95(freedom) * sqrt(variance));
    return (struct interval){value, value / factor, value * factor};
}

// Welch's interval.
static struct interval ratio_of(struct timing a, struct timing b, double scale)
{
    double variance = a.variance + b.variance;
    double freedom =
        variance > 0 ? pow(variance, 2) / (pow(a.variance, 2) / a.freedom + pow(b.variance, 2) / b.freedom)
                     : 1;
    return around(scale * a.mean_ns / b.mean_ns, variance, fmax(freedom, 1));
}

enum bound { VALUE, LOW, HIGH };

// With the serial fraction s and the base's b threads:
//     Amdahl      T(p) / T(b) = (s + (1 - s) / p) / (s + (1 - s) / b)
//     Gustafson   speed-up    = p - s (p - 1)
// Each count gives an s, and they are weighted as least squares would for b = 1.
static double fit_fraction(const struct speedup *speedup, enum bound bound)
{
    double base = speedup->points.items[0].runs.threads, sum = 0, weights = 0;
    ARRAY_EACH (point, speedup->points) {
        double p = point->runs.threads, gain = bound == LOW    ? point->speedup.low
                                               : bound == HIGH ? point->speedup.high
                                                               : point->speedup.value;
        if (p == base || p > speedup->fitted_threads)
            continue;
        double ratio = base / gain;
        double slope = speedup->is_weak ? p - 1 : (1 - 1 / p) - fmin(ratio, 1) * (1 - 1 / base);
        double shortfall = speedup->is_weak ? p - gain : ratio / base - 1 / p;
        sum += slope * shortfall;
        weights += slope * slope;
    }
    return isnan(sum) ? NAN : fmin(fmax(sum / weights, 0), 1);
}

// A count without enough CPUs says nothing of the program, unless there is no other.
static void find_serial_fraction(struct speedup *speedup)
{
    double usable = cpu_limits_usable(speedup->limits);
    speedup->fitted_threads = speedup->points.items[1].runs.threads;
    ARRAY_EACH (point, speedup->points)
        if (!usable || point->runs.threads <= usable)
            speedup->fitted_threads = MAX(speedup->fitted_threads, point->runs.threads);
    speedup->serial_fraction = (struct interval){fit_fraction(speedup, VALUE), fit_fraction(speedup, HIGH),
                                                 fit_fraction(speedup, LOW)};
}

static double by_law(const struct speedup *speedup, double fraction, double threads)
{
    if (speedup->is_weak)
        return threads - fraction * (threads - 1);
    double base = speedup->points.items[0].runs.threads;
    return base * (fraction + (1 - fraction) / base) / (fraction + (1 - fraction) / threads);
}

struct interval speedup_predict(const struct speedup *speedup, double threads)
{
    struct interval fraction = speedup->serial_fraction;
    return (struct interval){by_law(speedup, fraction.value, threads),
                             by_law(speedup, fraction.high, threads), by_law(speedup, fraction.low, threads)};
}

static void compare_with_base(struct speedup *speedup, struct speedup_point *point,
                              const struct ledger_entry *base_ledger)
{
    const struct speedup_point *base = speedup->points.items;
    double threads = point->runs.threads, work_ratio = speedup->is_weak ? threads / base->runs.threads : 1;
    struct interval gain = point->speedup =
        ratio_of(timing_of(&base->runs), timing_of(&point->runs), work_ratio * base->runs.threads);
    point->efficiency = (struct interval){gain.value / threads, gain.low / threads, gain.high / threads};
    point->lost_ns =
        threads * point->elapsed_ns.value - work_ratio * base->runs.threads * base->elapsed_ns.value;
    AUTO_FREE struct ledger_entry *ledger = ledger_create(point->runs.profile, point->runs.threads);
    point->losses = losses_between((struct accounted_runs){base, base_ledger},
                                   (struct accounted_runs){point, ledger}, work_ratio);
    ARRAY_EACH (loss, point->losses)
        point->lost_by_cause[loss->cause] += loss->ns;
}

struct speedup *speedup_create(const struct speedup_runs *runs, size_t count, struct cpu_limits limits)
{
    struct speedup *speedup = xcalloc(1, sizeof *speedup);
    speedup->limits = limits;
    speedup->is_weak = runs[0].size != runs[count - 1].size;
    AUTO_FREE struct ledger_entry *base_ledger = ledger_create(runs[0].profile, runs[0].threads);
    for (size_t i = 0; i < count; i++) {
        struct timing timing = timing_of(&runs[i]);
        double base = runs[0].threads;
        ARRAY_PUSH(speedup->points, (struct speedup_point){
                                        .runs = runs[i],
                                        .elapsed_ns = around(timing.mean_ns, timing.variance, timing.freedom),
                                        .speedup = {base, base, base},
                                        .efficiency = {1, 1, 1}});
        if (i)
            compare_with_base(speedup, &speedup->points.items[i], base_ledger);
    }
    find_serial_fraction(speedup);
    return speedup;
}

void speedup_free(struct speedup *speedup)
{
    ARRAY_EACH (point, speedup->points)
        free(point->losses.items);
    free(speedup->points.items);
    free(speedup);
}
