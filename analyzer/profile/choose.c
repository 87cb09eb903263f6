// Which of a profile's metrics a name stands for.
#include "analyzer/profile/profile.h"

const struct metric *profile_default_metric(const struct profile *profile)
{
    ARRAY_EACH (metric, profile->metrics)
        if (metric_is_offered(metric))
            return metric;
    return &profile->metrics.items[METRIC_CPU];
}

static const struct metric *find(const struct profile *profile, const char *name)
{
    const struct metric *found = NULL, *cpu = &profile->metrics.items[METRIC_CPU];
    ARRAY_EACH (metric, profile->metrics)
        if (metric_is_offered(metric) &&
            (strcmp(metric->name, name) == 0 || (!found && metric_answers_to(metric->name, name))))
            found = metric;
    bool is_clock = metric_answers_to(name, "cpu-clock") || metric_answers_to(name, "task-clock");
    return !found && is_clock && cpu->runs ? cpu : found;
}

static bool explain_absence(const struct profile *profile, const char *path, const char *name,
                            struct error *err)
{
    struct metric wanted = metric_named(strcmp(name, "wall") == 0 ? "waiting" : name);
    const char *simulate =
        metric_can_be_simulated(name) && !profile->simulation.simulator
            ? "\nWithout hardware counters, simulate caches and branches: hprof run --simulate ./PROGRAM"
            : "";
    ARRAY_EACH (refusal, profile->refusals)
        if (metric_answers_to(refusal->name, wanted.name))
            return error_set(err, "%s has no %s: %s%s", path, wanted.name, refusal->reason, simulate);
    if (strcmp(name, "flops") == 0 || (profile->is_instrumented && strcmp(name, "instructions") == 0))
        return error_set(
            err, "%s has no %s\nTo count them, compile with `hprof instrument gcc`, without --calls-only.",
            path, name);
    if (wanted.option)
        return error_set(err, "%s has no %s\nRecord it with: hprof run %s%s./PROGRAM", path, wanted.title,
                         wanted.option, *wanted.option ? " " : "");
    AUTO_FREE char *present = xstrdup("");
    PROFILE_EACH_EVENT (event, profile)
        present = reconcat(present, present, *present ? ", " : "; it has ", event->name, NULL);
    if (!metric_is_known(name))
        return error_usage(err, "there is no event \"%s\"%s\nhprof list shows the names.", name, present);
    if (metric_can_be_simulated(name) && profile->simulation.simulator)
        return error_set(err, "%s has no %s%s\nChoose one of those.", path, name, present);
    return error_set(err, "%s has no %s%s\nRecord it with: hprof run -e %s ./PROGRAM%s", path, name, present,
                     name, simulate);
}

bool profile_choose_metric(const struct profile *profile, const char *path, const char *name,
                           const struct metric **out, struct error *err)
{
    *out = name ? find(profile, name) : profile_default_metric(profile);
    return *out || !name || explain_absence(profile, path, name, err);
}
