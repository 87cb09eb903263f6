#include "analyzer/profile/columns.h"
#include "analyzer/profile/ranks.h"

static void append(struct profile *profile, struct metric metric)
{
    metric.index = profile->metrics.count++;
    profile->metrics.items[metric.index] = metric;
}

void columns_start(struct builder *builder)
{
    append(builder->profile, metric_named("cpu"));
    append(builder->profile, (struct metric){"system", "system time", .unit = METRIC_NS});
    append(builder->profile, metric_named("wall"));
}

// A sum that starts late takes over what its parts have so far.
static void make_sum(struct profile *profile, uint32_t sum, uint32_t parts)
{
    uint32_t new_parts = parts & ~profile->metrics.items[sum].sum_of;
    profile->metrics.items[sum].sum_of |= parts;
    for (uint32_t part = 0; part < profile->metrics.count; part++) {
        if (!(new_parts & 1U << part))
            continue;
        for (size_t i = 0; i < profile->nodes.count; i++)
            costs_add(&profile->costs, sum, i, costs_at(&profile->costs, part, i));
        for (size_t i = 0; i < profile->slices.count; i++)
            costs_add(&profile->slice_costs, sum, i, costs_at(&profile->slice_costs, part, i));
    }
}

// Gives the column a new description, and drops all that it held.
static void restart(struct profile *profile, uint32_t index, struct metric metric)
{
    costs_clear(&profile->costs, index);
    costs_clear(&profile->slice_costs, index);
    ranks_clear(profile, index);
    ARRAY_EACH (run, profile->runs)
        run->metrics &= ~(1U << index);
    profile->metrics.items[index] = metric;
    profile->metrics.items[index].index = index;
    profile->metrics.items[index].sum_of = 0;
    make_sum(profile, index, metric.sum_of);
}

// The index of the metric of that name. A new one gets a blank column, or PROFILE_NONE if there is no room.
static uint32_t column_named(struct builder *builder, const char *name)
{
    struct profile *profile = builder->profile;
    ARRAY_EACH (known, profile->metrics)
        if (strcmp(known->name, name) == 0)
            return known->index;
    if (profile->metrics.count == METRIC_LIMIT) {
        builder_warn(builder, "Only the first %d events are shown. Report on fewer files at once.",
                     METRIC_LIMIT - METRIC_FIRST_EVENT);
        return PROFILE_NONE;
    }
    append(profile, (struct metric){0});
    return profile->metrics.count - 1;
}

uint32_t builder_metric(struct builder *builder, struct metric metric, double whole)
{
    struct profile *profile = builder->profile;
    uint32_t index = column_named(builder, metric.name);
    if (index == PROFILE_NONE)
        return PROFILE_NONE;
    struct metric *known = &profile->metrics.items[index];
    bool is_new = !known->name;
    if (!is_new && metric.source != known->source)
        builder_warn(builder, "%s was both %s and %s. Those do not add up, so only the latter is shown.",
                     metric.name, metric_source_name(MIN(metric.source, known->source)),
                     metric_source_name(MAX(metric.source, known->source)));
    int advantage = COMPARE(metric.source, known->source);
    if (!advantage && metric.combination == METRIC_MAX)
        advantage = whole > known->whole.amount ? 1 : -1;
    if (is_new || advantage > 0) {
        metric.name = builder_text(builder, metric.name);
        metric.title = builder_text(builder, metric.title);
        metric.whole.amount = whole;
        restart(profile, index, metric);
    } else if (advantage < 0) {
        return PROFILE_NONE;
    }
    known->lacks_callers |= metric.lacks_callers;
    profile->runs.items[builder->runs.current].metrics |= 1U << index;
    if (strcmp(metric.name, "waiting") == 0) {
        profile->waiting = known;
        make_sum(profile, METRIC_WALL, 1U << METRIC_CPU | 1U << index);
    }
    return index;
}

// PROFILE_NONE if no slices are kept.
static uint32_t slice_at(struct builder *builder, struct profile_slice place)
{
    struct profile *profile = builder->profile;
    if (!builder->request->by_thread && !builder->request->by_cpu && !profile->waiting)
        return PROFILE_NONE;
    uint32_t slice = pair_map_intern(&builder->slice_by_place, (uint64_t)place.thread << 32 | place.node,
                                     (uint32_t)place.cpu, profile->slices.count);
    if (slice == profile->slices.count)
        ARRAY_PUSH(profile->slices, place);
    return slice;
}

void columns_charge(struct builder *builder, struct profile_slice place, uint32_t metric, struct cost cost)
{
    struct profile *profile = builder->profile;
    uint32_t slice = slice_at(builder, place);
    cost.batches[builder->runs.batch] = (float)cost.amount;
    ARRAY_EACH (column, profile->metrics) {
        if (column->index != metric && !(column->sum_of & 1U << metric))
            continue;
        costs_add(&profile->costs, column->index, place.node, cost);
        if (slice != PROFILE_NONE)
            costs_add(&profile->slice_costs, column->index, slice, cost);
        if (builder->rank)
            rank_charge(builder->rank, place.node, column->index, cost.amount);
    }
}

void builder_charge(struct builder *builder, uint32_t node, uint32_t metric, struct cost cost)
{
    columns_charge(builder, (struct profile_slice){node, PROFILE_NONE, -1}, metric, cost);
}

void profile_sum_metrics(struct profile *profile)
{
    ARRAY_EACH (metric, profile->metrics) {
        metric->whole = (struct cost){0};
        metric->unsampled = 0;
        for (size_t i = 1; i < profile->nodes.count; i++) {
            struct cost cost = costs_at(&profile->costs, metric->index, i);
            cost_add(&metric->whole, cost);
            if (profile->functions.items[profile->nodes.items[i].function].kind == PROFILE_UNSAMPLED)
                metric->unsampled += cost.amount;
        }
    }
}

void columns_finish(struct builder *builder)
{
    struct profile *profile = builder->profile;
    profile->metrics.items[METRIC_CPU].samples = profile->samples;
    ARRAY_EACH (metric, profile->metrics) {
        ARRAY_EACH (run, profile->runs) {
            bool has_it = run->metrics & (1U << metric->index | metric->sum_of);
            metric->runs += has_it;
            metric->batch_runs[run->batch] += has_it;
        }
        ARRAY_EACH (part, profile->metrics)
            if (metric->sum_of & 1U << part->index)
                metric->samples = profile_count_sum(metric->samples, part->samples);
    }
    profile_sum_metrics(profile);
}
