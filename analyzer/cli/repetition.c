#include "analyzer/cli/repetition.h"
#include "analyzer/compare/precision.h"

#include <math.h>

enum { DEFAULT_SECONDS = 60 };

const struct option_spec repetition_options[] = {
    {'r', "repeat", "N", .help = "add up N runs, each with the same standard input"},
    {0, "until", "PERCENT", .help = "repeat until the leading shares are this precise, as in 2%"},
    {0, "max-time", "SECONDS", .help = "give up on --until after this long (60)"},
    {0}};

const struct option_spec timeout_options[] = {
    {0, "timeout", "SECONDS", .help = "end a run that lasts this long"}, {0}};

static double leading_margin(struct gmon_file *file)
{
    const char *name = "the runs so far";
    struct profile *profile;
    struct error err;
    if (!profile_load(&(struct profile_request){.paths = &name, .path_count = 1, .files = &file}, &profile,
                      &err))
        return 100;
    struct view *view = view_create(profile, (struct view_options){.fold = true});
    double margin = precision_of_leaders(view);
    view_free(view);
    profile_free(profile);
    return margin;
}

static bool read_until(const char *text, double *points, struct error *err)
{
    char *end;
    *points = strtod(text, &end);
    return (*points > 0 && *points <= 50 && (!*end || strcmp(end, "%") == 0)) ||
           error_usage(err, "--until needs a precision above 0 and up to 50%%, such as 2%%, not \"%s\"",
                       text);
}

bool repetition_read(const struct arguments *arguments, struct repetition *out, struct error *err)
{
    const char *until = option_value(arguments, "until");
    long long runs = until ? MOST_REPEATS : 0;
    *out = (struct repetition){.seconds = DEFAULT_SECONDS, .margin = leading_margin};
    if (!until && option_value(arguments, "max-time"))
        return error_usage(err, "--max-time limits --until; to end a run that hangs, use --timeout");
    if (!option_integer(arguments, "repeat", 1, MOST_REPEATS, &runs, err) ||
        !option_real(arguments, "max-time", 0.001, MOST_SECONDS, &out->seconds, err))
        return false;
    out->runs = (size_t)runs;
    return !until || read_until(until, &out->until_points, err);
}

bool repetition_read_timeout(const struct arguments *arguments, uint64_t *ms, struct error *err)
{
    double seconds = 0;
    bool ok = option_real(arguments, "timeout", 0.001, MOST_SECONDS, &seconds, err);
    *ms = (uint64_t)llround(seconds * 1000);
    return ok;
}
