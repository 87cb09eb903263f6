// report.c: hprof [OPTION]... [PROGRAM [PROFILE]...]
#include "analyzer/cli/report.h"
#include "analyzer/cli/commands.h"
#include "analyzer/cli/formats.h"
#include "analyzer/cli/viewing.h"
#include "analyzer/report/export/export.h"
#include "analyzer/report/html/html.h"
#include "analyzer/report/report.h"
#include "analyzer/util/text.h"
#include "gmon/files.h"

#include <errno.h>
#include <sys/stat.h>

static const struct option_spec own_options[] = {
    {0, "format", "NAME", "text, gprof, html, json, csv, svg, dot, folded, callgrind, pprof, speedscope",
     .choices = "text gprof html json csv svg dot folded callgrind pprof speedscope"},
    {0, "all", .help = "show small functions too, and never shorten a name"},
    {0, "top-down", .help = "show a call tree, from callers to callees"},
    {0, "bottom-up", .help = "show a call tree from callees to callers; invert a flame graph"},
    {0, "threads", .help = "list each thread's time and utilisation"},
    {0, "processes", .help = "list each process's time and utilisation"},
    {0, "fold", .help = "in JSON and the exports too, charge library code to its caller"},
    {0, "no-source", .help = "leave the text of source files out of the report"},
    {0}};

static bool names_a_profile(const char *path)
{
    enum file_kind kind = file_kind_of(path);
    return kind == FILE_PROFILE || kind == FILE_SPECIAL || strcmp(path, "-") == 0 ||
           (kind != FILE_PROGRAM && strncmp(lbasename(path), "gmon.", strlen("gmon.")) == 0);
}

static bool is_classic_file(const char *path)
{
    char start[GMON_HPROF_MAGIC_SIZE];
    if (strcmp(path, "-") == 0 || file_kind_of(path) == FILE_SPECIAL)
        return false;
    AUTO_FCLOSE FILE *stream = fopen(path, "re");
    return stream && fread(start, sizeof start, 1, stream) == 1 &&
           memcmp(start, GMON_HPROF_MAGIC, sizeof start) != 0;
}

bool report_read_operands(const char *const *words, size_t count, struct profile_request *request,
                          struct error *err)
{
    static const char *const default_paths[] = {"gmon.out"};
    for (size_t i = 1; i < count; i++) {
        if (file_kind_of(words[i]) != FILE_PROGRAM)
            continue;
        if (file_kind_of(words[0]) == FILE_ABSENT && !names_a_profile(words[0]))
            return error_set(err, "%s: %s", words[0], strerror(ENOENT));
        if (file_kind_of(words[0]) == FILE_PROGRAM)
            return error_usage(err,
                               "%s is a program, not a profile\nName one program, then its profiles: "
                               "hprof PROGRAM gmon.out",
                               words[i]);
        AUTO_FREE char *program = text_shell_word(words[i]);
        AUTO_FREE char *profile = text_shell_word(words[0]);
        return error_usage(err,
                           "the arguments are in the wrong order: the program comes first\nTry: hprof %s %s",
                           program, profile);
    }

    if (count && !names_a_profile(words[0])) {
        request->program = *words++;
        count--;
    }
    request->paths = count ? words : default_paths;
    request->path_count = count ? count : 1;
    if (!request->program && is_classic_file(request->paths[0]) && file_kind_of("a.out") == FILE_PROGRAM)
        request->program = "a.out";
    return true;
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return b && stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

// Profiles in the BSD formats have no magic number, so the inputs are also known by identity.
bool report_check_output(const char *path, const char *program, const char *const *profiles, size_t count,
                         struct error *err)
{
    enum file_kind kind = is_same_file(path, program) ? FILE_PROGRAM : file_kind_of(path);
    for (size_t i = 0; i < count; i++)
        if (is_same_file(path, profiles[i]))
            kind = FILE_PROFILE;
    if (kind == FILE_PROGRAM || kind == FILE_PROFILE || kind == FILE_SOURCE)
        return error_usage(err,
                           "%s is a %s, and -o would overwrite it\nGive -o a name for the report, such as "
                           "report.txt.",
                           path, file_kind_name(kind));
    return true;
}

void report_warn(const struct profile *profile, const struct destination *destination)
{
    if (destination->path || destination->format != FORMAT_TEXT)
        ARRAY_EACH (warning, profile->warnings)
            text_warn("warning: %s", *warning);
}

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

static void print_report(const struct view *view, const struct arguments *arguments, enum format format,
                         FILE *out)
{
    struct report_options options = {.all = option_value(arguments, "all"),
                                     .threads = option_value(arguments, "threads"),
                                     .processes = option_value(arguments, "processes"),
                                     .top_down = option_value(arguments, "top-down"),
                                     .bottom_up = option_value(arguments, "bottom-up")};
    switch (format) {
    case FORMAT_HTML:
        html_report(view, !option_value(arguments, "no-source"), out);
        break;
    case FORMAT_JSON:
        report_json(view, options, out);
        break;
    case FORMAT_CSV:
        export_csv(view, out);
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
    report_warn(profile, destination);
    struct view_options options = view_options_for(arguments, destination->format);
    options.narrowing = viewing->narrowing;
    struct view *view = view_create(profile, options);
    print_report(view, arguments, destination->format, destination_open(destination, stdout));
    view_free(view);
    return destination_close(destination, err);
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
        !report_read_operands((const char *const *)arguments->operands, arguments->operand_count,
                              &viewing.request, err) ||
        !viewing_load(&viewing, destination.path, &profile, err))
        return false;
    bool ok = deliver(profile, arguments, &viewing, &destination, err);
    profile_free(profile);
    return ok;
}

bool report_print_summary(const char *const *paths, size_t count, FILE *out, struct error *err)
{
    struct profile *profile;
    if (!profile_load(&(struct profile_request){.paths = paths, .path_count = count}, &profile, err))
        return false;
    struct view *view = view_create(profile, report_summary_view());
    report_summary(view, out);
    view_free(view);
    profile_free(profile);
    return true;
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
