// report.c: hprof [OPTION]... [PROGRAM [PROFILE]...]
#include "analyzer/cli/report.h"
#include "analyzer/cli/commands.h"
#include "analyzer/cli/formats.h"
#include "analyzer/report/html/html.h"
#include "analyzer/report/report.h"
#include "analyzer/util/text.h"
#include "gmon/files.h"

#include <sys/stat.h>

static const struct option_spec own_options[] = {
    {0, "format", "NAME", "text (the default), json, html or gprof", .choices = "text json html gprof"},
    {0, "all", .help = "show small functions too, and never shorten a name"},
    {0, "expand", .help = "give library functions rows of their own"},
    {0, "no-inlines", .help = "charge inlined code to the function that contains it"},
    {0, "no-source", .help = "leave the text of source files out of the report"},
    {0, "threads", .help = "list each thread's time and utilisation"},
    {0, "processes", .help = "list each process's time and utilisation"},
    {0, "thread", "WHICH", .help = "report only on threads with this id, name or start routine"},
    {0, "process", "WHICH", .help = "report only on processes with this id or program name"},
    {0}};

struct settings {
    const struct arguments *arguments;
    struct destination destination;
    struct profile_request request;
};

static bool read_settings(struct settings *settings, struct error *err)
{
    settings->request.no_inlines = option_value(settings->arguments, "no-inlines");
    settings->request.thread = option_value(settings->arguments, "thread");
    settings->request.process = option_value(settings->arguments, "process");
    return destination_choose(settings->arguments, &settings->destination, err);
}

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
    if (kind == FILE_PROGRAM || kind == FILE_PROFILE)
        return error_usage(err,
                           "%s is a %s, and -o would overwrite it\nGive -o a name for the report, such as "
                           "report.txt.",
                           path, kind == FILE_PROGRAM ? "program" : "profile");
    return true;
}

static void print_report(const struct profile *profile, const struct settings *settings, FILE *out)
{
    struct report_options options = {option_value(settings->arguments, "all"),
                                     option_value(settings->arguments, "threads"),
                                     option_value(settings->arguments, "processes")};
    bool with_source = !option_value(settings->arguments, "no-source");
    struct view_options shape = report_text_view(options.all, option_value(settings->arguments, "expand"));
    shape.source_lines *= with_source;
    struct view *view =
        view_create(profile, settings->destination.format == FORMAT_JSON ? (struct view_options){0} : shape);
    if (settings->destination.format == FORMAT_JSON)
        report_json(view, out);
    else if (settings->destination.format == FORMAT_HTML)
        html_report(view, with_source, out);
    else
        report_text(view, options, out);
    view_free(view);
}

static bool deliver(const struct profile *profile, struct settings *settings, struct error *err)
{
    if (profile->estimated &&
        (option_value(settings->arguments, "threads") || option_value(settings->arguments, "processes")))
        return error_set(err,
                         "%s is a classic gprof file, which records no threads or processes\n"
                         "Record the program with `hprof run`.",
                         settings->request.paths[0]);
    // A text report shows its warnings itself, unless it goes where nobody is looking yet.
    if (settings->destination.path || settings->destination.format != FORMAT_TEXT)
        ARRAY_EACH (warning, profile->warnings)
            text_warn("warning: %s", *warning);
    print_report(profile, settings, destination_open(&settings->destination, stdout));
    return destination_close(&settings->destination, err);
}

static bool report(const struct arguments *arguments, struct error *err)
{
    struct settings settings = {.arguments = arguments};
    if (!read_settings(&settings, err) ||
        !report_read_operands((const char *const *)arguments->operands, arguments->operand_count,
                              &settings.request, err))
        return false;
    const char *output = settings.destination.path;
    const struct profile_request *request = &settings.request;
    struct profile *profile;
    if ((output &&
         !report_check_output(output, request->program, request->paths, request->path_count, err)) ||
        !profile_load(request, &profile, err))
        return false;
    bool ok = deliver(profile, &settings, err);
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
    .options = {own_options, output_options},
    .operands = VALUE_FILE,
    .run = report,
};
