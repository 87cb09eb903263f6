// --span. The costs are gathered anew from the timeline. Calls have no time, so none are kept.
#include "analyzer/view/derived.h"

static void charge(struct profile *profile, struct profile_slice place, uint32_t metric, double amount,
                   bool keeps_slices)
{
    const struct profile_thread *thread = &profile->threads.items[place.thread];
    struct cost cost = cost_of_samples(amount, 1);
    cost.batches[profile->runs.items[profile->processes.items[thread->process].run].batch] = (float)amount;
    if (keeps_slices)
        ARRAY_PUSH(profile->slices, place);
    ARRAY_EACH (column, profile->metrics) {
        if (column->index != metric && !(column->sum_of & 1U << metric))
            continue;
        column->samples++;
        costs_add(&profile->costs, column->index, place.node, cost);
        if (keeps_slices)
            costs_add(&profile->slice_costs, column->index, profile->slices.count - 1, cost);
    }
}

// Events other than time happen at an instant.
static void charge_events(struct profile *profile, struct time_span span, bool keeps_slices)
{
    AUTO_FREE uint64_t *starts = lanes_run_starts(profile);
    ARRAY_EACH (moment, profile->moments) {
        uint32_t run = profile->processes.items[profile->threads.items[moment->thread].process].run;
        double time_ns = (double)(moment->time_ns - starts[run]);
        if (!lanes_show(profile, moment) && time_ns >= span.from_ns && time_ns < span.to_ns)
            charge(profile, (struct profile_slice){moment->node, moment->thread, moment->cpu}, moment->metric,
                   moment->amount, keeps_slices);
    }
}

void derived_span(struct derived *derived, struct time_span span)
{
    struct profile *profile = &derived->profile;
    struct lanes lanes = lanes_create(profile, span);
    bool keeps_slices = profile->slices.count;
    costs_free(&profile->costs);
    costs_free(&profile->slice_costs);
    profile->costs = profile->slice_costs = (struct costs){0};
    profile->slices.count = profile->arcs.count = 0;
    ARRAY_EACH (function, profile->functions) {
        function->calls = 0;
        function->counted = function->calls_exact = function->was_inlined = false;
    }
    ARRAY_EACH (metric, profile->metrics)
        metric->samples = 0;
    ARRAY_EACH (step, lanes.steps)
        charge(profile, (struct profile_slice){step->node, lanes.lanes.items[step->lane].thread, step->cpu},
               step->state >= LANE_BLOCKED ? profile->waiting->index : METRIC_CPU, step->ns, keeps_slices);
    charge_events(profile, span, keeps_slices);
    lanes_free(&lanes);
}
