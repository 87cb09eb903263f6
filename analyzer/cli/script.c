// script.c: `hprof script` lists single samples.
#include "analyzer/report/script.h"
#include "analyzer/cli/commands.h"
#include "analyzer/cli/operands.h"
#include "analyzer/util/text.h"

static const struct option_spec own_options[] = {
    {0, "header", .help = "first say how, where and when the profile was made"},
    {0, "header-only", .help = "say only that"},
    {'G', "hide-call-graph", .help = "one line for each sample, without its stack"},
    {0, "event", "NAME", .help = "list only this event's samples"},
    {0, "thread", "WHICH", .help = "list only threads with this id, name or start routine"},
    {0, "process", "WHICH", .help = "list only processes with this id or program name"},
    {0}};

static bool print(const struct profile *profile, const struct arguments *arguments,
                  const struct profile_request *request, struct error *err)
{
    const char *event = option_value(arguments, "event");
    const struct metric *wanted = NULL;
    if (event && !profile_choose_metric(profile, request->paths[0], event, &wanted, err))
        return false;
    bool has_header = option_value(arguments, "header") || !request->timeline;
    if (profile->estimated || (!profile->has_timeline && !has_header))
        return error_set(err,
                         "%s has no timeline of samples\nRecord one with: hprof run --timeline ./PROGRAM",
                         request->paths[0]);
    if (has_header)
        script_header(profile, stdout);
    script_samples(profile, wanted, !option_value(arguments, "hide-call-graph"), stdout);
    fflush(stdout);
    if (request->timeline && !profile->has_timeline)
        text_warn("%s has no timeline of samples; hprof run --timeline records one", request->paths[0]);
    else if (request->timeline)
        ARRAY_EACH (warning, profile->warnings)
            text_warn("warning: %s", *warning);
    return true;
}

static bool script(const struct arguments *arguments, struct error *err)
{
    struct profile_request request = {.thread = option_value(arguments, "thread"),
                                      .process = option_value(arguments, "process"),
                                      .timeline = !option_value(arguments, "header-only")};
    struct profile *profile;
    if (!operands_read((const char *const *)arguments->operands, arguments->operand_count, &request, err) ||
        !profile_load(&request, &profile, err))
        return false;
    bool ok = print(profile, arguments, &request, err);
    profile_free(profile);
    return ok;
}

const struct command script_command = {
    .name = "script",
    .usage = "[OPTION]... [PROGRAM [PROFILE]...]",
    .summary = "list the samples of a timeline, as perf script does",
    .details = "A sample shows its thread, CPU, seconds since the run began, period, event and stack.",
    .example = "hprof run --timeline ./prog\nhprof script --header",
    .options = {own_options},
    .operands = VALUE_FILE,
    .run = script,
};
