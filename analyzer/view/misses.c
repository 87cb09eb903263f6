#include "analyzer/view/misses.h"

enum { EVENTS_IN_SUM = 2 };

static const struct {
    const char *name;
    const char *misses[EVENTS_IN_SUM], *chances[EVENTS_IN_SUM];
} kinds[MISS_KINDS] = {
    {"L1", {"L1-dcache-load-misses", "L1-dcache-store-misses"}, {"L1-dcache-loads", "L1-dcache-stores"}},
    {"LL", {"LLC-load-misses", "LLC-store-misses"}, {"L1-dcache-loads", "L1-dcache-stores"}},
    {"branch", {"branch-misses"}, {"branches"}},
};

const char *miss_kind_name(enum miss_kind kind)
{
    return kinds[kind].name;
}

const char *miss_kind_event(enum miss_kind kind)
{
    return kinds[kind].misses[0];
}

static const struct metric *simulated(const struct profile *profile, const char *name)
{
    PROFILE_EACH_EVENT (event, profile)
        if (name && event->source == METRIC_SIMULATED && strcmp(event->name, name) == 0)
            return event;
    return NULL;
}

bool misses_are_known(const struct profile *profile, enum miss_kind kind)
{
    return simulated(profile, kinds[kind].misses[0]) && simulated(profile, kinds[kind].chances[0]);
}

bool misses_any_known(const struct profile *profile)
{
    return misses_are_known(profile, MISS_L1) || misses_are_known(profile, MISS_BRANCH);
}

static double amount_of(const struct metric *metric, const struct costs *costs, size_t item)
{
    return !metric ? 0 : costs ? costs_amount(costs, metric->index, item) : metric->whole.amount;
}

struct miss_figures misses_at(const struct profile *profile, const struct costs *costs, size_t item)
{
    struct miss_figures figures = {0};
    for (enum miss_kind kind = 0; profile->simulation.simulator && kind < MISS_KINDS; kind++)
        for (int i = 0; i < EVENTS_IN_SUM; i++) {
            figures.of[kind].count += amount_of(simulated(profile, kinds[kind].misses[i]), costs, item);
            figures.of[kind].chances += amount_of(simulated(profile, kinds[kind].chances[i]), costs, item);
        }
    return figures;
}

void misses_add(struct miss_figures *sum, struct miss_figures part)
{
    for (enum miss_kind kind = 0; kind < MISS_KINDS; kind++) {
        sum->of[kind].count += part.of[kind].count;
        sum->of[kind].chances += part.of[kind].chances;
    }
}
