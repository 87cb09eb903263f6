// report.c: hprof [OPTION]... [PROGRAM [PROFILE]...]
#include "analyzer/report/report.h"
#include "analyzer/cli/commands.h"
#include "analyzer/cli/formats.h"
#include "analyzer/cli/operands.h"
#include "analyzer/cli/viewing.h"
#include "analyzer/report/export/export.h"
#include "analyzer/report/html/html.h"
#include "analyzer/symbols/operation.h"

static const struct option_spec own_options[] = {
    {0, "format", "NAME", "text gprof html json csv svg dot folded callgrind pprof speedscope perfetto",
     .choices = "text gprof html json csv svg dot folded callgrind pprof speedscope perfetto"},
    {0, "all", .help = "show small functions too, and never shorten a name"},
    {0, "top-down", .help = "show a call tree, from callers to callees"},
    {0, "bottom-up", .help = "show a call tree from callees to callers; invert a flame graph"},
    {0, "locks", .help = "after run --wall: list the contended locks, their waiters and holders"},
    {0, "loops", .help = "list the hottest loops, and whether each is vectorised"},
    {0, "threads", .help = "list each thread's time and utilisation"},
    {0, "processes", .help = "list each process's time and utilisation"},
    {0, "fold", .help = "in JSON and the exports too, charge library code to its caller"},
    {0, "no-source", .help = "leave the text of source files out of the report"},
    {0}};

// What people read is folded and leaves out small functions. What programs read is whole, unless asked.
static struct view_options view_options_for(const struct arguments *arguments, enum format format)
{
    if (format != FORMAT_TEXT && format != FORMAT_HTML && format != FORMAT_SVG && format != FORMAT_DOT)
        return (struct view_options){.fold = option_value(arguments, "fold")};
    struct view_options options =
        report_text_view(option_value(arguments, "all"), option_value(arguments, "expand"));
    if (option_value(arguments, "no-source"))
        options.source_lines = 0;
    return options;
}

static void print_report(const struct profile *profile, const struct view *view,
                         const struct arguments *arguments, enum format format, FILE *out)
{
    struct report_options options = {.all = option_value(arguments, "all"),
                                     .threads = option_value(arguments, "threads"),
                                     .processes = option_value(arguments, "processes"),
                                     .loops = option_value(arguments, "loops"),
                                     .locks = option_value(arguments, "locks"),
                                     .top_down = option_value(arguments, "top-down"),
                                     .bottom_up = option_value(arguments, "bottom-up")};
    switch (format) {
    case FORMAT_HTML:
        html_report(profile, view, options, out);
        break;
    case FORMAT_JSON:
        report_json(view, options, out);
        break;
    case FORMAT_CSV:
        report_csv(view, out);
        break;
    case FORMAT_SVG:
        export_flame_graph(view, options.bottom_up, out);
        break;
    case FORMAT_DOT:
        export_dot(view, options.all, out);
        break;
    case FORMAT_FOLDED:
        export_folded(view, options.bottom_up, out);
        break;
    case FORMAT_CALLGRIND:
        export_callgrind(view, out);
        break;
    case FORMAT_PPROF:
        export_pprof(view, out);
        break;
    case FORMAT_SPEEDSCOPE:
        export_speedscope(view, out);
        break;
    case FORMAT_PERFETTO:
        export_perfetto(view, out);
        break;
    default:
        report_text(view, options, out);
    }
}

static bool deliver(const struct profile *profile, const struct arguments *arguments,
                    const struct viewing *viewing, struct destination *destination, struct error *err)
{
    if (profile->estimated && (option_value(arguments, "threads") || option_value(arguments, "processes")))
        return error_set(err,
                         "%s is a classic gprof file, which records no threads or processes\n"
                         "Record the program with `hprof run`.",
                         viewing->request.paths[0]);
    if (option_value(arguments, "loops") && profile->nodes.count > 1 && !profile->has_loop_code &&
        profile->samples)
        return error_set(err,
                         "%s: --loops reads the program's machine code, which is missing or not for x86-64\n"
                         "If the program was rebuilt, run it again. `hprof annotate` works without it.",
                         viewing->request.paths[0]);
    const struct metric *waiting;
    if (option_value(arguments, "locks") &&
        !profile_choose_metric(profile, viewing->request.paths[0], "waiting", &waiting, err))
        return false;
    destination_warn(destination, profile);
    struct view_options options = view_options_for(arguments, destination->format);
    options.metric = viewing->metric;
    options.narrowing = viewing->narrowing;
    struct view *view = view_create(profile, options);
    print_report(profile, view, arguments, destination->format, destination_open(destination, stdout));
    view_free(view);
    return destination_close(destination, err);
}

// The page shows loops unasked.
static bool ask_for_loops(const struct arguments *arguments, enum format format, struct viewing *viewing,
                          struct error *err)
{
    bool is_asked = option_value(arguments, "loops"), has_groups = view_groups(&viewing->narrowing);
    if (is_asked && operation_obstacle)
        return error_set(err, "--loops: %s", operation_obstacle);
    if (is_asked && has_groups)
        return error_usage(err, "--loops has a row for each loop, so it cannot be grouped; leave one out");
    if (is_asked && format != FORMAT_TEXT && format != FORMAT_JSON && format != FORMAT_HTML)
        return error_usage(err, "--loops is shown only as text, json or html");
    viewing->request.with_loops = viewing->request.by_address =
        is_asked || (format == FORMAT_HTML && !has_groups);
    return true;
}

static bool check_locks(const struct arguments *arguments, enum format format, const struct viewing *viewing,
                        struct error *err)
{
    if (!option_value(arguments, "locks"))
        return true;
    if (view_groups(&viewing->narrowing) || option_value(arguments, "loops"))
        return error_usage(err, "--locks is a report of its own; leave out --group-by and --loops");
    return format == FORMAT_TEXT || format == FORMAT_JSON || format == FORMAT_HTML ||
           error_usage(err, "--locks is shown only as text, json or html");
}

static bool ask_for_timeline(enum format format, struct viewing *viewing, struct error *err)
{
    viewing->needs_timeline = format == FORMAT_PERFETTO;
    viewing->request.timeline |= viewing->needs_timeline || format == FORMAT_HTML;
    return !viewing->needs_timeline || !view_groups(&viewing->narrowing) ||
           error_usage(err, "perfetto's tracks are threads and its slices functions; leave out --group-by");
}

static bool report(const struct arguments *arguments, struct error *err)
{
    __attribute__((cleanup(viewing_free))) struct viewing viewing = {0};
    struct destination destination;
    struct profile *profile;
    if (option_value(arguments, "fold") && option_value(arguments, "expand"))
        return error_usage(err, "--fold and --expand are opposites; give one of them");
    viewing_read_selection(arguments, &viewing);
    if (!viewing_read_arrangement(arguments, &viewing, err) ||
        !destination_choose(arguments, &destination, err) ||
        !operands_read((const char *const *)arguments->operands, arguments->operand_count, &viewing.request,
                       err) ||
        !ask_for_loops(arguments, destination.format, &viewing, err) ||
        !check_locks(arguments, destination.format, &viewing, err) ||
        !ask_for_timeline(destination.format, &viewing, err) ||
        !viewing_load(&viewing, destination.path, &profile, err))
        return false;
    bool ok = deliver(profile, arguments, &viewing, &destination, err);
    profile_free(profile);
    return ok;
}

const struct command report_command = {
    .name = "report",
    .usage = "[OPTION]... [PROGRAM [PROFILE]...]",
    .summary = "print where the time went, and who called whom (the default)",
    .details = "gprof's flags, such as -b -p, select gprof's layout: see hprof --format=gprof --help.",
    .example = "hprof prog gmon.out",
    .options = {output_options, own_options, arrangement_options, selection_options},
    .operands = VALUE_FILE,
    .run = report,
};
