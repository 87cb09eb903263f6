#include "analyzer/cli/help.h"

#include "analyzer/cli/commands.h"

#include <ctype.h>

#define PRINT_COMMAND(name) printf("  %-11s %s\n", #name, name##_command.summary);
#define PRINT_QUESTION(text) puts("\n" text);

void help_print_overview(void)
{
    puts("Usage: hprof [OPTION]... [PROGRAM [PROFILE]...]\n"
         "       hprof COMMAND [OPTION]... [ARGUMENT]...\n"
         "Print where a program's time went and how often each function was called.");
    EACH_COMMAND(PRINT_COMMAND, PRINT_QUESTION)
    puts("\n"
         "Example:\n"
         "  cc -g -pg prog.c -o prog\n"
         "  hprof run ./prog\n"
         "  hprof prog gmon.out\n"
         "\n"
         "For options, see hprof report --help, hprof run --help and so on, or man hprof.\n"
         "gprof's flags, such as -b -p, give gprof's layout: hprof --format=gprof --help.");
}

static void print_lines(const char *first_prefix, const char *prefix, const char *text)
{
    AUTO_FREE char *copy = xstrdup(text);
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));)
        printf("%s%s%s\n", line == copy ? first_prefix : prefix, *line ? " " : "", line);
}

static void print_options(const option_list *specs)
{
    size_t width = 0;
    ARRAY_EACH (spec, *specs)
        width = MAX(width, strlen(spec->name) + (spec->argument ? 1 + strlen(spec->argument) : 0));
    ARRAY_EACH (spec, *specs) {
        AUTO_FREE char *form = concat(spec->name, spec->argument ? "=" : NULL, spec->argument, NULL);
        const char letter[] = {'-', spec->letter, ',', '\0'};
        printf("  %3s --%-*s  %s", spec->letter ? letter : "", (int)width, form, spec->help);
        if (spec->variable)
            printf(" (%s)", spec->variable);
        putchar('\n');
    }
}

void help_print_command(const struct command *command)
{
    AUTO_FREE char *first = concat("Usage: hprof ", command->name, NULL);
    AUTO_FREE char *next = concat("       hprof ", command->name, NULL);
    print_lines(first, next, command->usage);
    printf("%c%s.\n\n", toupper(command->summary[0]), command->summary + 1);
    option_list specs = options_of(command);
    print_options(&specs);
    free(specs.items);
    if (command->details)
        printf("\n%s\n", command->details);
    puts("\nExample:");
    print_lines(" ", " ", command->example);
}
