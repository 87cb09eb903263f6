// The time in the counting code is left out of a profile, but a CPU overlaps that code with its neighbours,
// so too much or too little is left out. That error follows the calls. It moves shares only as far as the
// calls are spread differently from the time:
//
//     shift = MISPLACED_PART * counting time / program's time * sum of |share of calls - share of time| / 2
#include "analyzer/profile/distortion.h"
#include "analyzer/profile/noise.h"

#include <math.h>

// Fitted to the benchmark's programs, on which the shift is then right within a factor of about 2.
#define MISPLACED_PART (1.0 / 3)
// The profiler's own time includes sampling, so no more than this for each call is put down to counting.
enum { LONGEST_CALL_NS = 10 };
enum { LEAST_POINTS = 2 };

// Inlined code and libraries have no calls of their own, so their time goes to the nearest counted caller.
// The last item is the time that has none.
static double *time_by_counted_function(const struct profile *profile)
{
    uint32_t none = (uint32_t)profile->functions.count;
    double *ns = xcalloc((size_t)none + 1, sizeof *ns);
    AUTO_FREE uint32_t *owners = xcalloc(profile->nodes.count, sizeof *owners);
    for (size_t i = 1; i < profile->nodes.count; i++) {
        const struct profile_node *node = &profile->nodes.items[i];
        owners[i] = profile->functions.items[node->function].calls ? node->function
                    : node->parent                                 ? owners[node->parent]
                                                                   : none;
        ns[owners[i]] += costs_amount(&profile->costs, METRIC_CPU, i);
    }
    return ns;
}

// From 0, if each function has the same share of both, to 1.
static double difference_of_calls_and_time(const struct profile *profile, double all_calls, double all_ns)
{
    AUTO_FREE double *ns = time_by_counted_function(profile);
    double sum = ns[profile->functions.count] / all_ns;
    for (size_t i = 0; i < profile->functions.count; i++)
        sum += fabs((double)profile->functions.items[i].calls / all_calls - ns[i] / all_ns);
    return sum / 2;
}

void distortion_warn(struct builder *builder)
{
    const struct profile *profile = builder->profile;
    const struct metric *cpu = profile_cpu(profile);
    double all_calls = 0, all_ns = cpu->whole.amount;
    ARRAY_EACH (function, profile->functions)
        all_calls += (double)function->calls;
    if (profile->estimated || builder->process_flags & GMON_PROCESS_BLOCKS || !profile->samples ||
        !all_calls || !all_ns)
        return;
    // The widest interval is that of a share of one half.
    double margin = 100 * noise_margin(sqrt(0.25 * noise_sample_weight(cpu) / all_ns), (struct scatter){0});
    double counting_ns = fmin(profile->overhead_ns, all_calls * LONGEST_CALL_NS);
    double shift = 100 * fmin(MISPLACED_PART * counting_ns / all_ns, 1) *
                   difference_of_calls_and_time(profile, all_calls, all_ns);
    if (shift > fmax(margin, LEAST_POINTS))
        builder_warn(builder,
                     "Counting so many short calls may have moved shares by about %.0f points, which is more "
                     "than their intervals. Counts are right. For truer times, build with `hprof instrument "
                     "--calls-only` (x86-64) or without counting.",
                     shift);
}
