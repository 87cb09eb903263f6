// diff.c: hprof diff BEFORE AFTER, and hprof diff --run COMMAND COMMAND
#include "analyzer/attach/attach.h"
#include "analyzer/cli/commands.h"
#include "analyzer/cli/formats.h"
#include "analyzer/cli/repetition.h"
#include "analyzer/profile/alike.h"
#include "analyzer/record/turns.h"
#include "analyzer/report/comparison.h"
#include "analyzer/report/html/html.h"
#include "analyzer/simulate/request.h"
#include "analyzer/util/text.h"
#include "gmon/read.h"

static const struct option_spec own_options[] = {
    {0, "format", "NAME", .help = "text (the default), json, csv or html", .choices = "text json csv html"},
    {0, "event", "NAME", .help = "compare this recorded event instead of CPU time"},
    {0, "all", .help = "show small functions too, and never shorten a name"},
    {0, "expand", .help = "give library functions rows of their own"},
    {0, "no-inlines", .help = "charge inlined code to the function that contains it"},
    {0}};

enum { DEFAULT_SECONDS = 55 }; // So that the answer comes within a minute.

static const struct option_spec turn_options[] = {
    {0, "run", .help = "run two commands by turns, until it can tell them apart"},
    {0, "max-time", "SECONDS", .help = "with --run, give up after this long (55)"},
    {'r', "repeat", "N", .help = "with --run, run each command N times instead"},
    {0}};

static bool read_operands(const struct arguments *arguments, struct profile_request requests[DIFF_SIDES],
                          struct error *err)
{
    size_t count = arguments->operand_count, first = count == 2 ? 1 : arguments->before_dashes;
    const char *const *paths = (const char *const *)arguments->operands;
    for (int side = 0; side < DIFF_SIDES; side++)
        requests[side] = (struct profile_request){.paths = side == DIFF_BEFORE ? paths : paths + first,
                                                  .path_count = side == DIFF_BEFORE ? first : count - first,
                                                  .no_inlines = option_value(arguments, "no-inlines")};
    if (first == 0 || first == count)
        return error_usage(err, "diff needs two profiles, as in: hprof diff before.out after.out\n"
                                "For several files on a side, write: hprof diff BEFORE... -- AFTER...");
    return true;
}

static char *label_of_side(const struct profile_request *request)
{
    AUTO_FREE char *first = text_clean(request->paths[0]);
    return request->path_count > 1 ? xasprintf("%s and %zu more", first, request->path_count - 1)
                                   : xstrdup(first);
}

static bool deliver(const struct diff *diff, const struct profile_request requests[DIFF_SIDES], bool all,
                    struct destination *destination, struct error *err)
{
    AUTO_FREE char *before = label_of_side(&requests[DIFF_BEFORE]);
    AUTO_FREE char *after = label_of_side(&requests[DIFF_AFTER]);
    const char *labels[] = {before, after};
    FILE *out = destination_open(destination, stdout);
    if (destination->format == FORMAT_JSON)
        report_diff_json(diff, labels, out);
    else if (destination->format == FORMAT_CSV)
        report_diff_csv(diff, out);
    else if (destination->format == FORMAT_HTML)
        html_diff(diff, labels, out);
    else
        report_diff_text(diff, labels, all, out);
    if (destination->format == FORMAT_JSON || destination->format == FORMAT_CSV)
        ARRAY_EACH (note, diff->notes)
            text_warn("note: %s", *note);
    return destination_close(destination, err);
}

static bool choose_metrics(const char *event, const struct profile_request requests[DIFF_SIDES],
                           struct profile *const profiles[DIFF_SIDES],
                           const struct metric *metrics[DIFF_SIDES], struct error *err)
{
    event = event ?: profile_default_metric(profiles[DIFF_BEFORE])->name;
    for (int side = 0; side < DIFF_SIDES; side++)
        if (!profile_choose_metric(profiles[side], requests[side].paths[0], event, &metrics[side], err))
            return false;
    return metrics[DIFF_BEFORE]->source == metrics[DIFF_AFTER]->source ||
           error_set(
               err,
               "%s is %s in %s and %s in %s, so the two cannot be compared\nRecord both in the same way.",
               event, metric_source_name(metrics[DIFF_BEFORE]->source), requests[DIFF_BEFORE].paths[0],
               metric_source_name(metrics[DIFF_AFTER]->source), requests[DIFF_AFTER].paths[0]);
}

struct sides {
    struct profile *profiles[DIFF_SIDES];
    struct view *views[DIFF_SIDES];
    struct diff *diff;
};

static void sides_free(struct sides *sides)
{
    diff_free(sides->diff);
    for (int side = 0; side < DIFF_SIDES; side++) {
        view_free(sides->views[side]);
        profile_free(sides->profiles[side]);
    }
}

#define AUTO_SIDES __attribute__((cleanup(sides_free))) struct sides

// `out` starts zeroed, and is to be freed whatever the result.
static bool compare(const struct arguments *arguments, const struct profile_request requests[DIFF_SIDES],
                    struct diff_options options, struct sides *out, struct error *err)
{
    struct profile *profiles[DIFF_SIDES];
    const struct metric *metrics[DIFF_SIDES];
    if (!profile_load_alike(requests, profiles, err))
        return false;
    memcpy(out->profiles, profiles, sizeof profiles);
    if (!choose_metrics(option_value(arguments, "event"), requests, profiles, metrics, err))
        return false;
    for (int side = 0; side < DIFF_SIDES; side++)
        out->views[side] = view_create(
            profiles[side], (struct view_options){metrics[side], .fold = !option_value(arguments, "expand")});
    out->diff = diff_create(out->views[DIFF_BEFORE], out->views[DIFF_AFTER], options);
    return true;
}

static bool compare_and_deliver(const struct arguments *arguments,
                                const struct profile_request requests[DIFF_SIDES],
                                struct destination *destination, struct error *err)
{
    AUTO_SIDES sides = {0};
    return compare(arguments, requests, (struct diff_options){.is_paired = option_value(arguments, "run")},
                   &sides, err) &&
           deliver(sides.diff, requests, option_value(arguments, "all"), destination, err);
}

static void request_runs(const struct arguments *arguments, struct gmon_file *files[DIFF_SIDES],
                         struct profile_request requests[DIFF_SIDES])
{
    for (int side = 0; side < DIFF_SIDES; side++)
        requests[side] = (struct profile_request){.paths = (const char *const *)&arguments->operands[side],
                                                  .path_count = 1,
                                                  .files = &files[side],
                                                  .no_inlines = option_value(arguments, "no-inlines")};
}

static bool is_settled(const void *arguments, struct gmon_file *files[DIFF_SIDES], bool *answer,
                       struct error *err)
{
    struct profile_request requests[DIFF_SIDES];
    request_runs(arguments, files, requests);
    AUTO_SIDES sides = {0};
    if (!compare(arguments, requests, (struct diff_options){.is_paired = true, .is_interim = true}, &sides,
                 err))
        return false;
    *answer = diff_is_settled(sides.diff);
    return true;
}

static bool is_blank(const char *line)
{
    return !line[strspn(line, " \t\n")];
}

static bool compare_commands(const struct arguments *arguments, struct destination *destination,
                             struct error *err)
{
    char **lines = arguments->operands;
    if (arguments->operand_count != DIFF_SIDES || is_blank(lines[DIFF_BEFORE]) || is_blank(lines[DIFF_AFTER]))
        return error_usage(
            err,
            "--run needs two commands, each in quotes, as in: hprof diff --run './old input' './new input'");
    long long pairs = 0;
    struct turns_request request = {.commands = lines,
                                    .seconds = option_value(arguments, "repeat") ? 0 : DEFAULT_SECONDS,
                                    .is_settled = is_settled,
                                    .context = arguments};
    struct run_settings settings;
    if (!option_integer(arguments, "repeat", 1, MOST_REPEATS, &pairs, err) ||
        !option_real(arguments, "max-time", 0.001, MOST_SECONDS, &request.seconds, err) ||
        !repetition_read_timeout(arguments, &request.timeout_ms, err) ||
        !options_export_run(arguments, &settings, err))
        return false;
    // A simulation gives the same figures every time.
    request.pairs = (size_t)pairs ?: simulation_is_wanted(NULL) ? 1 : 0;
    request.outside = (struct outside_sampler){attach_sample_launched, &settings};
    struct gmon_file *files[DIFF_SIDES];
    if (!turns_record(&request, files, err))
        return false;
    struct profile_request requests[DIFF_SIDES];
    request_runs(arguments, files, requests);
    bool ok = compare_and_deliver(arguments, requests, destination, err);
    for (int side = 0; side < DIFF_SIDES; side++)
        gmon_file_free(files[side]);
    return ok;
}

static bool is_listed(const struct option_spec *list, const char *name)
{
    while (list->name && strcmp(list->name, name) != 0)
        list++;
    return list->name;
}

static bool refuse_recording_options(const struct arguments *arguments, struct error *err)
{
    ARRAY_EACH (given, arguments->given)
        if (!is_listed(own_options, given->spec->name) && !is_listed(output_options, given->spec->name))
            return error_usage(err, "--%s goes with --run, which records the two sides", given->spec->name);
    return true;
}

static bool run(const struct arguments *arguments, struct error *err)
{
    struct destination destination;
    struct profile_request requests[DIFF_SIDES];
    if (!destination_choose(arguments, &destination, err))
        return false;
    if (option_value(arguments, "run"))
        return compare_commands(arguments, &destination, err);
    return refuse_recording_options(arguments, err) && read_operands(arguments, requests, err) &&
           compare_and_deliver(arguments, requests, &destination, err);
}

const struct command diff_command = {
    .name = "diff",
    .usage = "[OPTION]... BEFORE AFTER\n[OPTION]... BEFORE... -- AFTER...\n[OPTION]... --run 'COMMAND A' "
             "'COMMAND B'",
    .summary = "say which functions became faster or slower",
    .details = "Compares seconds and calls per run, and needs neither executable.\n"
               "Single runs show changes beyond a factor of 2 or 3; for less, use --run.",
    .example = "hprof diff before.out after.out",
    .options = {own_options, turn_options, timeout_options, output_options},
    .takes_run_options = true,
    .operands = VALUE_FILE,
    .run = run,
};
