// diff.c: hprof diff BEFORE AFTER
#include "analyzer/cli/commands.h"
#include "analyzer/cli/formats.h"
#include "analyzer/profile/alike.h"
#include "analyzer/report/comparison.h"
#include "analyzer/report/html/html.h"
#include "analyzer/util/text.h"

static const struct option_spec own_options[] = {
    {0, "format", "NAME", .help = "text (the default), json, csv or html", .choices = "text json csv html"},
    {0, "event", "NAME", .help = "compare this recorded event instead of CPU time"},
    {0, "all", .help = "show small functions too, and never shorten a name"},
    {0, "expand", .help = "give library functions rows of their own"},
    {0, "no-inlines", .help = "charge inlined code to the function that contains it"},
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

static bool compare(const struct arguments *arguments, const struct profile_request requests[DIFF_SIDES],
                    struct profile *const profiles[DIFF_SIDES], struct destination *destination,
                    struct error *err)
{
    const struct metric *metrics[DIFF_SIDES];
    if (!choose_metrics(option_value(arguments, "event"), requests, profiles, metrics, err))
        return false;
    struct view *views[DIFF_SIDES];
    for (int side = 0; side < DIFF_SIDES; side++)
        views[side] = view_create(
            profiles[side], (struct view_options){metrics[side], .fold = !option_value(arguments, "expand")});
    struct diff *diff = diff_create(views[DIFF_BEFORE], views[DIFF_AFTER]);
    bool ok = deliver(diff, requests, option_value(arguments, "all"), destination, err);
    diff_free(diff);
    for (int side = 0; side < DIFF_SIDES; side++)
        view_free(views[side]);
    return ok;
}

static bool run(const struct arguments *arguments, struct error *err)
{
    struct destination destination;
    struct profile_request requests[DIFF_SIDES];
    struct profile *profiles[DIFF_SIDES];
    if (!destination_choose(arguments, &destination, err) || !read_operands(arguments, requests, err) ||
        !profile_load_alike(requests, profiles, err))
        return false;
    bool ok = compare(arguments, requests, profiles, &destination, err);
    for (int side = 0; side < DIFF_SIDES; side++)
        profile_free(profiles[side]);
    return ok;
}

const struct command diff_command = {
    .name = "diff",
    .usage = "[OPTION]... BEFORE AFTER\n[OPTION]... BEFORE... -- AFTER...",
    .summary = "say which functions became faster or slower",
    .details = "Compares seconds and calls per run, and needs neither executable.\n"
               "Single runs show changes beyond a factor of 2 or 3; for less, use hprof run --repeat 5.",
    .example = "hprof diff before.out after.out",
    .options = {own_options, output_options},
    .operands = VALUE_FILE,
    .run = run,
};
