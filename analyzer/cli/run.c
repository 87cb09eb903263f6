// run.c: `hprof run` turns its options into variables, records a program and prints a summary.
#include "analyzer/cli/commands.h"
#include "analyzer/cli/report.h"
#include "analyzer/record/child.h"
#include "analyzer/record/recording.h"
#include "analyzer/util/memory.h"
#include "analyzer/util/text.h"

#include <getopt.h>

// What getopt_long returns for options without a letter; run_options[i] is FIRST_RUN_OPTION + i.
enum { OPTION_RAW = 256, FIRST_RUN_OPTION };

static bool print_help(void)
{
    puts("Usage: hprof run [OPTION]... [--] PROGRAM [ARGUMENT]...\n"
         "Profile a program and its children into gmon.out, and print a summary on standard error.\n"
         "Any dynamic program is sampled; calls are counted if it was built with -pg or "
         "-finstrument-functions.\n");
    for (const struct run_option *option = run_options; option < run_options + RUN_OPTION_COUNT; option++) {
        AUTO_FREE char *letter = option->letter ? xasprintf("-%c,", option->letter) : xstrdup("");
        AUTO_FREE char *flag = xasprintf("--%s=%s", option->name, option->argument);
        printf("  %-3s %-21s %s (%s)\n", letter, flag, option->help, option->variable);
    }
    puts("      --raw                 only record: no summary, no symbol look-up, no compression\n"
         "  -h, --help                print this help\n"
         "\n"
         "The variables in parentheses do the same for a program that has the runtime linked in.\n"
         "Exit status: the program's; 125 if hprof fails, 126 if the program cannot be run, 127 if it is not "
         "found.");
    return true;
}

static int next_option(int argc, char **argv)
{
    struct option options[RUN_OPTION_COUNT + 3] = {{"help", no_argument, NULL, 'h'},
                                                   {"raw", no_argument, NULL, OPTION_RAW}};
    char letters[2 * RUN_OPTION_COUNT + 4] = "+:h";
    for (int i = 0; i < RUN_OPTION_COUNT; i++) {
        options[2 + i] = (struct option){run_options[i].name, required_argument, NULL, FIRST_RUN_OPTION + i};
        if (run_options[i].letter)
            memcpy(strchr(letters, 0), (char[]){run_options[i].letter, ':'}, 2);
    }
    int found = getopt_long(argc, argv, letters, options, NULL);
    for (int i = 0; i < RUN_OPTION_COUNT; i++)
        if (found == run_options[i].letter)
            return FIRST_RUN_OPTION + i;
    return found;
}

static bool export_option(const struct run_option *option, const char *value, struct error *err)
{
    struct run_settings ignored = run_defaults;
    if (!option->apply(&ignored, value))
        return error_usage(err, "--%s needs %s, not \"%s\"", option->name, option->expected, value);
    setenv(option->variable, value, 1);
    return true;
}

static bool read_variables(struct run_settings *settings, struct error *err)
{
    if (!run_getenv(environ, "HPROF_CHECKPOINT"))
        setenv("HPROF_CHECKPOINT", "1", 1);
    for (const struct run_option *option = run_options; option < run_options + RUN_OPTION_COUNT; option++) {
        const char *value = run_getenv(environ, option->variable);
        if (value && !option->apply(settings, value))
            return error_usage(err, "%s needs %s, not \"%s\"", option->variable, option->expected, value);
    }
    return true;
}

// As the user would type it here.
static char *typed_path(const char *path)
{
    AUTO_FREE char *folder = getcwd(NULL, 0);
    size_t length = folder ? strlen(folder) : 0;
    bool is_inside = length && strncmp(path, folder, length) == 0 && path[length] == '/';
    if (!is_inside)
        return text_shell_word(path);
    const char *name = path + length + 1;
    AUTO_FREE char *relative = concat(*name == '-' || *name == '@' ? "./" : "", name, NULL);
    return text_shell_word(relative);
}

static void print_last_line(const char *const *paths, size_t count)
{
    if (count == 1 && run_rank(environ) < 0) {
        AUTO_FREE char *file = typed_path(paths[0]);
        text_warn("wrote %s; for the full report: hprof %s", file, file);
        return;
    }
    const char *dot = strrchr(lbasename(paths[0]), '.');
    AUTO_FREE char *stem = xstrndup(paths[0], dot ? (size_t)(dot - paths[0]) : strlen(paths[0]));
    AUTO_FREE char *files = typed_path(stem);
    text_warn("each rank writes a file; for the full report: hprof %s.*", files);
}

static void summarize(const char *const *paths, size_t count)
{
    // Under `mpirun hprof run`, one summary is enough.
    if (run_rank(environ) > 0)
        return;
    // In one piece, so that other processes' output does not cut into it.
    static char buffer[BUFSIZ];
    setvbuf(stderr, buffer, _IOFBF, sizeof buffer);
    struct error err;
    if (!report_print_summary(paths, count, stderr, &err))
        text_warn("%s", err.text);
    print_last_line(paths, count);
}

static bool parse_and_run(int argc, char **argv, struct error *err)
{
    struct recording_request request = {.summarize = summarize};
    for (int found, word = 1; (found = next_option(argc, argv)) != -1; word = optind) {
        if (found == 'h')
            return print_help();
        if (found == ':')
            return error_usage(err, "%s needs a value; see hprof run --help", argv[word]);
        if (found == '?')
            return error_usage(err, "run has no option %s; see hprof run --help", argv[word]);
        if (found == OPTION_RAW)
            request.raw = true;
        else if (!export_option(&run_options[found - FIRST_RUN_OPTION], optarg, err))
            return false;
    }
    if (optind == argc)
        return error_usage(err, "run needs a program, as in: hprof run ./prog");
    struct run_settings settings = run_defaults;
    if (!read_variables(&settings, err))
        return false;
    request.command = argv + optind;
    request.output = settings.output;
    return recording_run(&request, err);
}

bool run_command(int argc, char **argv, struct error *err)
{
    if (parse_and_run(argc, argv, err))
        return true;
    // Lower statuses could be mistaken for the program's.
    err->status = MAX(err->status, STATUS_RUN_FAILED);
    return false;
}
