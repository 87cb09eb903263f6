// report.c: hprof [OPTION]... [PROGRAM [PROFILE]...]
#include "analyzer/cli/report.h"
#include "analyzer/cli/commands.h"
#include "analyzer/report/report.h"
#include "analyzer/util/output_file.h"
#include "analyzer/util/text.h"
#include "gmon/files.h"

#include <getopt.h>
#include <sys/stat.h>

enum option_id { FORMAT, OUTPUT, ALL, EXPAND, NO_INLINES, THREADS, PROCESSES, THREAD, PROCESS, OPTION_COUNT };

static const struct option_spec {
    char letter;
    const char *name, *argument, *help;
} option_specs[OPTION_COUNT] = {
    [FORMAT] = {0, "format", "NAME", "text (the default), json or gprof"},
    [OUTPUT] = {'o', "output", "FILE", "write the report to FILE"},
    [ALL] = {0, "all", NULL, "show small functions too, and never shorten a name"},
    [EXPAND] = {0, "expand", NULL, "give library functions rows of their own"},
    [NO_INLINES] = {0, "no-inlines", NULL, "charge inlined code to the function that contains it"},
    [THREADS] = {0, "threads", NULL, "list each thread's time and utilisation"},
    [PROCESSES] = {0, "processes", NULL, "list each process's time and utilisation"},
    [THREAD] = {0, "thread", "WHICH", "report only on threads with this id, name or start routine"},
    [PROCESS] = {0, "process", "WHICH", "report only on processes with this id or program name"},
};

struct settings {
    const char *given[OPTION_COUNT]; // The argument, "" for a flag, or NULL.
    bool is_json;
    struct profile_request request;
};

void report_print_options(FILE *out)
{
    for (const struct option_spec *spec = option_specs; spec < option_specs + OPTION_COUNT; spec++) {
        AUTO_FREE char *form = concat(spec->name, spec->argument ? "=" : NULL, spec->argument, NULL);
        if (spec->letter)
            fprintf(out, "  -%c, --%-15s %s\n", spec->letter, form, spec->help);
        else
            fprintf(out, "      --%-15s %s\n", form, spec->help);
    }
}

static bool parse_options(int argc, char **argv, struct settings *settings, struct error *err)
{
    enum { FIRST_VALUE = 256 }; // Above every letter.
    struct option options[OPTION_COUNT + 1] = {0};
    for (int i = 0; i < OPTION_COUNT; i++)
        options[i] =
            (struct option){option_specs[i].name, option_specs[i].argument != NULL, NULL, FIRST_VALUE + i};

    optind = 0;
    for (int value; (value = getopt_long(argc, argv, ":o:", options, NULL)) != -1;) {
        if (value == ':')
            return error_usage(err, "%s needs a value; see hprof --help", argv[optind - 1]);
        if (value == '?' && optopt > 0 && optopt < FIRST_VALUE)
            return error_usage(err, "-%c is not an option of this format; see hprof --help", optopt);
        if (value == '?')
            return error_usage(err, "%s is not an option of this format; see hprof --help", argv[optind - 1]);
        int id = value == 'o' ? OUTPUT : value - FIRST_VALUE;
        if (optarg && !*optarg)
            return error_usage(err, "--%s needs a value; see hprof --help", option_specs[id].name);
        settings->given[id] = optarg ? optarg : "";
    }

    const char *format = settings->given[FORMAT] ? settings->given[FORMAT] : "text";
    settings->is_json = strcmp(format, "json") == 0;
    if (!settings->is_json && strcmp(format, "text") != 0)
        return error_usage(err, "there is no format \"%s\"; choose text, json or gprof", format);
    settings->request.no_inlines = settings->given[NO_INLINES];
    settings->request.thread = settings->given[THREAD];
    settings->request.process = settings->given[PROCESS];
    return true;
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
    struct report_options options = {settings->given[ALL], settings->given[THREADS],
                                     settings->given[PROCESSES]};
    struct view *view =
        view_create(profile, settings->is_json ? (struct view_options){0}
                                               : report_text_view(options.all, settings->given[EXPAND]));
    if (settings->is_json)
        report_json(view, out);
    else
        report_text(view, options, out);
    view_free(view);
}

static bool deliver(const struct profile *profile, const struct settings *settings, const char *output,
                    struct error *err)
{
    if (profile->estimated && (settings->given[THREADS] || settings->given[PROCESSES]))
        return error_set(err,
                         "%s is a classic gprof file, which records no threads or processes\n"
                         "Record the program with `hprof run`.",
                         settings->request.paths[0]);
    // A text report shows its warnings itself, unless it goes where nobody is looking yet.
    if (output || settings->is_json)
        ARRAY_EACH (warning, profile->warnings)
            text_warn("warning: %s", *warning);
    struct output_file file;
    print_report(profile, settings, output ? output_file_open(&file) : stdout);
    return !output || output_file_save(&file, output, err);
}

bool report_command(int argc, char **argv, struct error *err)
{
    struct settings settings = {0};
    if (!parse_options(argc, argv, &settings, err) ||
        !report_read_operands((const char *const *)argv + optind, argc - optind, &settings.request, err))
        return false;
    const char *output = settings.given[OUTPUT];
    if (output && strcmp(output, "-") == 0)
        output = NULL;

    const struct profile_request *request = &settings.request;
    struct profile *profile;
    if ((output &&
         !report_check_output(output, request->program, request->paths, request->path_count, err)) ||
        !profile_load(request, &profile, err))
        return false;
    bool ok = deliver(profile, &settings, output, err);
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
