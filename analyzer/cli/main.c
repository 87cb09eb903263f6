// main.c: chooses a command, prints its error and sets the exit status.
#include "analyzer/cli/commands.h"
#include "analyzer/cli/gprof.h"
#include "analyzer/cli/help.h"
#include "analyzer/instrument/assembler.h"
#include "analyzer/util/memory.h"
#include "analyzer/util/text.h"
#include "gmon/files.h"

#include <errno.h>
#include <malloc.h>

#define LIST_COMMAND(name) &name##_command,
const struct command *const commands[] = {EACH_COMMAND(LIST_COMMAND, SKIP_QUESTION) NULL};

static bool execute(const struct command *command, int argc, char **argv, struct error *err)
{
    __attribute__((cleanup(options_free))) struct arguments arguments;
    bool ok = options_parse(command, argc, argv, &arguments, err);
    if (ok && option_value(&arguments, "help"))
        help_print_command(command);
    else if (ok)
        ok = command->run(&arguments, err);
    if (!ok && *err->text)
        err->status = MAX(err->status, command->least_failure_status);
    return ok;
}

static bool has_flag(int argc, char **argv, const char *long_form, const char *short_form)
{
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        if (strcmp(argv[i], long_form) == 0 || strcmp(argv[i], short_form) == 0)
            return true;
    return false;
}

static const struct command *command_named(const char *name)
{
    for (const struct command *const *command = commands; *command; command++)
        if (strcmp(name, (*command)->name) == 0 ||
            ((*command)->alias && strcmp(name, (*command)->alias) == 0))
            return *command;
    return NULL;
}

// A first word that is neither a command nor a file may have been meant as either.
static bool explain_unknown(const char *word, struct error *err)
{
    AUTO_FREE char *absence = xasprintf("%s: %s", word, strerror(ENOENT));
    if (strcmp(err->text, absence) == 0 && !strchr(word, '/'))
        error_set(err, "%s\nName a compiled program, or one of the commands that hprof --help lists.",
                  absence);
    return false;
}

// `hprof instrument gmon.out` reports on a program called "instrument", as it did before that command came.
static bool names_old_program(int argc, char **argv)
{
    int word = 2;
    while (word < argc && argv[word][0] == '-')
        word++;
    return file_kind_of(argv[1]) == FILE_PROGRAM &&
           (word == argc || file_kind_of(argv[word]) == FILE_PROFILE);
}

static bool dispatch(int argc, char **argv, struct error *err)
{
    if (strcmp(lbasename(argv[0]), "gprof") == 0)
        return gprof_command(argc, argv, err);
    if (strcmp(lbasename(argv[0]), "as") == 0)
        return assembler_run(argv, err);
    const struct command *command = argc > 1 ? command_named(argv[1]) : NULL;
    if (command == &instrument_command && names_old_program(argc, argv))
        command = NULL;
    if (command) {
        argc--, argv++;
        if (file_kind_of(*argv) == FILE_PROGRAM)
            text_warn("%s is a command; for the program of that name, write ./%s", *argv, *argv);
        if (command != &report_command)
            return execute(command, argc, argv, err);
    }
    if (gprof_layout_wanted(argc, argv))
        return gprof_command(argc, argv, err);
    bool asks_for_help = argc > 1 && strcmp(argv[1], "help") == 0 && file_kind_of(argv[1]) != FILE_PROGRAM;
    if (!command && (asks_for_help || has_flag(argc, argv, "--help", "-h")))
        help_print_overview();
    else if (has_flag(argc, argv, "--version", "-v"))
        puts("hprof " HPROF_VERSION);
    else if (!execute(&report_command, argc, argv, err))
        return !command && argc > 1 && explain_unknown(argv[1], err);
    return true;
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
    // Left to itself, glibc raises this as growing tables are freed, and then keeps their memory.
    mallopt(M_MMAP_THRESHOLD, 1 << 19);
    struct error err = {.status = STATUS_BAD_INPUT};
    if (argc > 0 && dispatch(argc, argv, &err))
        err = (struct error){0};
    if (!*err.text && flush_output(&err))
        return err.status;
    fflush(stdout);
    text_warn("%s", err.text);
    return err.status;
}
