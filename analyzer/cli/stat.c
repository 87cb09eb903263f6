// stat.c: `hprof stat` counts events for a program or a running process.
#include "analyzer/cli/commands.h"
#include "analyzer/cli/formats.h"
#include "analyzer/cli/simulation.h"
#include "analyzer/cli/stat_simulated.h"
#include "analyzer/cli/target.h"
#include "analyzer/simulate/request.h"
#include "analyzer/stat/measure.h"
#include "analyzer/stat/print.h"
#include "analyzer/watch/watch.h"
#include "base/sys.h"

#define USUAL_EVENTS \
    "task-clock,context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses"
#define CACHE_EVENTS "L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses"

static const struct option_spec own_options[] = {
    {'e', "event", "EVENTS", .help = "count these, as in cycles,page-faults:u; see hprof list"},
    {'d', "detailed", .help = "also count loads and misses of the caches"},
    {'r', "repeat", "N", .help = "run N times, and show mean and standard deviation"},
    {'I', "interval", "MS", .help = "also print the counts of every MS milliseconds"},
    {0, "per-thread", .help = "also show each thread's counts"},
    {0, "duration", "SECONDS", .help = "stop after this long"},
    {0, "format", "NAME", "text (the default) or json", .choices = "text json"},
    {0}};

static bool read_events(const struct arguments *arguments, struct event *events, size_t *count,
                        struct error *err)
{
    const char *list = option_value_at(arguments, "event", 0) ?: USUAL_EVENTS;
    for (size_t next = 1; list; list = option_value_at(arguments, "event", next++))
        if (!target_read_events(list, events, EVENT_LIST_LIMIT, count, err))
            return false;
    return !option_value(arguments, "detailed") ||
           target_read_events(CACHE_EVENTS, events, EVENT_LIST_LIMIT, count, err);
}

static bool read_request(const struct arguments *arguments, struct stat_request *request, struct error *err)
{
    const struct target *target = request->target;
    long long runs = 1, interval_ms = 0;
    if (!option_integer(arguments, "repeat", 1, 10000, &runs, err) ||
        !option_integer(arguments, "interval", 10, 86400000, &interval_ms, err))
        return false;
    request->runs = (size_t)runs;
    request->interval_ns = (uint64_t)interval_ms * NS_PER_MS;
    request->per_thread = option_value(arguments, "per-thread");
    const char *word = target->command ? *target->command : "";
    if (option_value(arguments, "detailed") && *word && !word[strspn(word, "0123456789.")])
        return error_usage(err, "in stat, -d means detailed, as in perf; to set a time, use --duration %s",
                           word);
    if (runs > 1 && (!target_is_command(target) || interval_ms || request->per_thread))
        return error_usage(err, "--repeat needs a program to run, and goes with neither -I nor --per-thread");
    if (target->cpus.count && (request->per_thread || target_has_tasks(target)))
        return error_usage(err,
                           "-a and -C count whole CPUs, so they go with none of -p, -t and --per-thread");
    return true;
}

// Intervals are for watching, so they go to standard error unless JSON does.
static void show_interval(const struct stat_result *result, void *context)
{
    const struct destination *destination = context;
    if (destination->format == FORMAT_TEXT || destination->path)
        stat_print_interval(result, result->intervals.count - 1, stderr);
}

static bool deliver(const struct stat_result *result, struct destination *destination, FILE *usual,
                    struct error *err)
{
    FILE *out = destination_open(destination, usual);
    if (destination->format == FORMAT_JSON) {
        stat_print_json(result, out);
    } else {
        for (size_t i = 0; destination->path && i < result->intervals.count; i++)
            stat_print_interval(result, i, out);
        stat_print_text(result, out);
    }
    if (destination_close(destination, err))
        return true;
    stat_print_text(result, stderr); // The run may have been long.
    return false;
}

static bool count(const struct arguments *arguments, struct error *err)
{
    __attribute__((cleanup(target_free))) struct target target;
    struct event events[EVENT_LIST_LIMIT];
    struct destination destination;
    struct stat_request request = {&target, events, .show_interval = show_interval, .context = &destination};
    if (!target_read(arguments, &target, err) || !read_events(arguments, events, &request.event_count, err) ||
        !read_request(arguments, &request, err) || !destination_choose(arguments, &destination, err) ||
        !simulation_options_export(arguments, err) ||
        !simulation_options_refuse(arguments, (const char *[]){"interval", "per-thread", NULL}, err))
        return false;
    // In one piece, so that other processes' output does not cut into it.
    static char buffer[BUFSIZ];
    setvbuf(stderr, buffer, _IOFBF, sizeof buffer);
    struct stat_result result;
    bool ok = (simulation_is_wanted(NULL) ? stat_simulate : stat_measure)(&request, &result, err) &&
              deliver(&result, &destination, option_value(arguments, "output") ? stdout : stderr, err);
    stat_result_free(&result);
    if (ok)
        watch_end_alike(result.status);
    return ok;
}

const struct command stat_command = {
    .name = "stat",
    .usage = "[OPTION]... [--] PROGRAM [ARGUMENT]...\n[OPTION]... -p PID",
    .summary = "count CPU time, page faults, cycles and other events",
    .details = "The counts go to standard error, or with -o - to standard output.",
    .example = "hprof stat -r 5 ./prog input.txt",
    .options = {own_options, simulation_options, target_options, output_options},
    .operands = VALUE_COMMAND,
    .run = count,
};
