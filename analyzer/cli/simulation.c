#include "analyzer/cli/simulation.h"
#include "analyzer/simulate/request.h"
#include "analyzer/util/text.h"

const struct option_spec simulation_options[] = {
    {0, "simulate", .help = "count cache and branch misses on a simulated machine"},
    {0, "simulator", "NAME", "callgrind (the default), or cachegrind: faster, no callers",
     .choices = "callgrind cachegrind"},
    {0, "D1", "SIZE,WAYS,LINE", .help = "the simulated first data cache (32K,8,64)"},
    {0, "LL", "SIZE,WAYS,LINE", .help = "the simulated last cache (8M,16,64)"},
    {0, "separate-callers", "N", .help = "keep simulated calls apart by N callers, for truer stacks"},
    {0}};

static bool read_cache(const struct arguments *arguments, enum cache_level level, bool is_wanted,
                       struct cache *out, struct error *err)
{
    const char *name = cache_level_name(level), *text = option_value(arguments, name);
    if (!text)
        return true;
    if (!is_wanted)
        return error_usage(err, "--%s describes a simulated cache, so add --simulate", name);
    if (!cache_parse(text, out))
        return error_usage(
            err, "--%s needs SIZE,WAYS,LINE in bytes, such as 32768,8,64 or 1K,1,32, not \"%s\"", name, text);
    const char *fault = cache_fault(*out);
    return !fault || error_usage(err, "--%s=%s cannot be simulated: %s", name, text, fault);
}

bool simulation_options_refuse(const struct arguments *arguments, const char *const *names, struct error *err)
{
    if (!simulation_is_wanted(NULL))
        return true;
    ARRAY_EACH (given, arguments->given) {
        const char *name = given->spec->name;
        bool is_refused = given->spec->variable && strcmp(name, "output") != 0 && strcmp(name, "events") != 0;
        for (const char *const *refused = names; *refused; refused++)
            is_refused |= strcmp(name, *refused) == 0;
        if (is_refused)
            return error_usage(err, "--%s does not go with --simulate; give each a run of its own", name);
    }
    return true;
}

// -e is let pass, since the message for a missing counter says to add --simulate.
bool simulation_options_export(const struct arguments *arguments, struct error *err)
{
    struct simulation_request request = simulation_defaults;
    const char *tool = option_value(arguments, "simulator");
    bool is_wanted = tool || option_value(arguments, "simulate");
    if (tool && !simulator_parse(tool, &request.simulator))
        return error_usage(err, "--simulator needs callgrind or cachegrind, not \"%s\"", tool);
    if (!read_cache(arguments, CACHE_D1, is_wanted, &request.caches[CACHE_D1], err) ||
        !read_cache(arguments, CACHE_LL, is_wanted, &request.caches[CACHE_LL], err))
        return false;
    long long callers = request.callers;
    if (!option_integer(arguments, "separate-callers", 0, MOST_CALLERS, &callers, err))
        return false;
    request.callers = (int)callers;
    if (callers != CALLERS_BY_SIZE && (!is_wanted || request.simulator != SIMULATOR_CALLGRIND))
        return error_usage(err, "--separate-callers goes with --simulate, and only with Callgrind");
    simulation_export(is_wanted ? &request : NULL);
    ARRAY_EACH (given, arguments->given)
        if (is_wanted && given->spec->letter == 'e')
            text_warn("-e %s is ignored: a simulation always records the same events", given->value);
    return simulation_options_refuse(arguments,
                                     (const char *[]){"pid", "tid", "all-cpus", "cpu", "until", NULL}, err);
}
