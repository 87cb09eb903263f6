// main.c: chooses a command, prints its error and sets the exit status.
#include "analyzer/cli/commands.h"
#include "analyzer/cli/gprof.h"
#include "analyzer/util/memory.h"
#include "analyzer/util/text.h"
#include "gmon/files.h"

#include <errno.h>

static bool print_help(void)
{
    fputs("Usage: hprof [OPTION]... [PROGRAM [PROFILE]...]\n"
          "       hprof run [OPTION]... PROGRAM [ARGUMENT]...\n"
          "       hprof env\n"
          "Print where a program's time went and how often each function was called.\n"
          "\n"
          "  eval \"$(hprof env)\"          make cc -pg link hprof's runtime\n"
          "  cc -g -pg prog.c -o prog\n"
          "  ./prog                       writes gmon.out; so does: hprof run ./prog\n"
          "  hprof prog gmon.out\n"
          "\n"
          "Options:\n",
          stdout);
    report_print_options(stdout);
    fputs("\n"
          "gprof's flags, such as -b -p, select gprof's layout: hprof --format=gprof --help lists them.\n"
          "hprof run --help lists the options for recording.\n"
          "Exit status: 0 done, 1 unusable input, 2 wrong usage.\n",
          stdout);
    return true;
}

static bool has_flag(int argc, char **argv, const char *long_form, const char *short_form)
{
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        if (strcmp(argv[i], long_form) == 0 || strcmp(argv[i], short_form) == 0)
            return true;
    return false;
}

static bool report_in_either_layout(int argc, char **argv, struct error *err)
{
    if (gprof_layout_wanted(argc, argv))
        return gprof_command(argc, argv, err);
    if (has_flag(argc, argv, "--help", "-h"))
        return print_help();
    if (has_flag(argc, argv, "--version", "-v")) {
        puts("hprof " HPROF_VERSION);
        return true;
    }
    return report_command(argc, argv, err);
}

static const struct command {
    const char *name;
    bool (*run)(int argc, char **argv, struct error *err);
} commands[] = {
    {"run", run_command}, {"record", run_command}, {"env", env_command}, {"report", report_in_either_layout}};

static bool dispatch(int argc, char **argv, struct error *err)
{
    if (strcmp(lbasename(argv[0]), "gprof") == 0)
        return gprof_command(argc, argv, err);
    for (size_t i = 0; argc > 1 && i < sizeof commands / sizeof *commands; i++) {
        const char *name = commands[i].name;
        if (strcmp(argv[1], name) != 0)
            continue;
        if (file_kind_of(name) == FILE_PROGRAM)
            text_warn("%s is a command; for the program of that name, write ./%s", name, name);
        return commands[i].run(argc - 1, argv + 1, err);
    }
    return report_in_either_layout(argc, argv, err);
}

// A reader that has seen enough, as head does, is no failure.
static bool flush_output(struct error *err)
{
    if ((fflush(stdout) == 0 && !ferror(stdout)) || errno == EPIPE)
        return true;
    return error_set(err, "cannot write to standard output: %s", strerror(errno));
}

int main(int argc, char **argv)
{
    xmalloc_set_program_name("hprof");
    struct error err = {.status = STATUS_BAD_INPUT};
    if (argc > 0 && dispatch(argc, argv, &err) && flush_output(&err))
        return 0;
    fflush(stdout);
    text_warn("%s", err.text);
    return err.status;
}
