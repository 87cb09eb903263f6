// gprof's command line. One table feeds the parser, --help and the choice of this layout.
#include "analyzer/cli/gprof.h"

#include "analyzer/cli/operands.h"
#include "analyzer/gprof/run.h"
#include "analyzer/util/output_file.h"

#include <getopt.h>
#include <limits.h>
#include <stddef.h>

struct invocation {
    struct gprof_options options;
    const char *format, *output;
    const char *width, *min_count, *table_length, *layout; // As typed.
    bool help, version;
};

enum effect {
    SET_FLAG,      // `target` is the offset of a bool.
    SET_TEXT,      // `target` is the offset of a string.
    SELECT_REPORT, // `target` is a gprof_report.
    REFUSE_REPORT,
    INCLUDE, // `target` is a set of scopes.
    EXCLUDE,
    ADD_SOURCE_PATH,
    DEMANGLE,
};

#define FLAG(field) SET_FLAG, offsetof(struct invocation, field)
#define TEXT(field) SET_TEXT, offsetof(struct invocation, field)
#define GRAPH_AND_TIME (1 << SCOPE_GRAPH | 1 << SCOPE_TIME)

static const struct flag {
    char letter;
    const char *name;
    const char *argument; // NULL for none; in brackets if optional.
    enum effect effect;
    size_t target;
    const char *help;
} flags[] = {
    {'p', "flat-profile", "[SPEC]", SELECT_REPORT, GPROF_FLAT, "print the flat profile"},
    {'P', "no-flat-profile", "[SPEC]", REFUSE_REPORT, GPROF_FLAT, "omit it, or print it without SPEC"},
    {'q', "graph", "[SPEC]", SELECT_REPORT, GPROF_GRAPH, "print the call graph, from SPEC down"},
    {'Q', "no-graph", "[SPEC]", REFUSE_REPORT, GPROF_GRAPH, "omit it, or print it without SPEC"},
    {'B', NULL, NULL, SELECT_REPORT, GPROF_GRAPH, "the same as -q"},
    {'C', "exec-counts", "[SPEC]", SELECT_REPORT, GPROF_COUNTS, "list execution counts"},
    {'Z', "no-exec-counts", "[SPEC]", REFUSE_REPORT, GPROF_COUNTS, "omit them, or list them without SPEC"},
    {'A', "annotated-source", "[SPEC]", SELECT_REPORT, GPROF_SOURCE, "print the source with counts"},
    {'J', "no-annotated-source", "[SPEC]", REFUSE_REPORT, GPROF_SOURCE, "omit it, or print it without SPEC"},
    {'i', "file-info", NULL, SELECT_REPORT, GPROF_FILE_INFO, "count the records of each profile"},
    {'s', "sum", NULL, SELECT_REPORT, GPROF_SUM, "add the profiles up into gmon.sum"},
    {'r', "function-ordering", NULL, SELECT_REPORT, GPROF_FUNCTION_ORDER, "suggest an order of functions"},
    {'R', "file-ordering", "MAP", TEXT(options.map_file), "suggest an order of object files"},

    {'b', "brief", NULL, FLAG(options.brief), "leave out the explanations"},
    {'l', "line", NULL, FLAG(options.by_line), "charge time to source lines"},
    {'z', "display-unused-functions", NULL, FLAG(options.show_unused), "list functions that never ran"},
    {'T', "traditional", NULL, FLAG(options.traditional), "use the BSD layout"},
    {'w', "width", "N", TEXT(width), "make the index N columns wide (80)"},
    {'L', "print-path", NULL, FLAG(options.full_paths), "print whole paths of source files"},
    {0, "inline-file-names", NULL, FLAG(options.inline_file_names), "print file and line after each name"},
    {0, "demangle", "[STYLE]", DEMANGLE, 0, "print C++ names as in the source (default)"},
    {0, "no-demangle", NULL, FLAG(options.mangled), "print the linker's names"},

    {'a', "no-static", NULL, FLAG(options.no_statics), "leave out static functions"},
    {'D', "ignore-non-functions", NULL, FLAG(options.only_functions), "leave out local labels"},
    {'c', "static-call-graph", NULL, FLAG(options.static_calls), "add calls found in the code, with count 0"},
    {'k', NULL, "FROM/TO", EXCLUDE, 1 << SCOPE_ARCS, "remove the calls from FROM to TO"},
    {'n', "time", "SPEC", INCLUDE, 1 << SCOPE_TIME, "count only the time under SPEC in the graph"},
    {'N', "no-time", "SPEC", EXCLUDE, 1 << SCOPE_TIME, "leave the time under SPEC out of the graph"},
    {'e', NULL, "SPEC", EXCLUDE, 1 << SCOPE_GRAPH, "give SPEC no entry in the graph"},
    {'E', NULL, "SPEC", EXCLUDE, GRAPH_AND_TIME, "both -e and -N"},
    {'f', NULL, "SPEC", INCLUDE, 1 << SCOPE_GRAPH, "give entries only to SPEC and what it calls"},
    {'F', NULL, "SPEC", INCLUDE, GRAPH_AND_TIME, "both -f and -n"},

    {'I', "directory-path", "DIRS", ADD_SOURCE_PATH, 0, "look for sources here, before GPROF_PATH"},
    {'m', "min-count", "N", TEXT(min_count), "mark source lines that ran under N times (1)"},
    {'t', "table-length", "N", TEXT(table_length), "list each source's N busiest lines (10)"},
    {'x', "all-lines", NULL, FLAG(options.all_lines), "repeat a block's count on all its lines"},
    {'y', "separate-files", NULL, FLAG(options.separate_files), "write each annotated source to NAME-ann"},

    {'O', "file-format", "NAME", TEXT(layout), "auto, magic, bsd or 4.4bsd"},
    {'S', "external-symbol-table", "FILE", TEXT(options.symbol_file), "take symbols from nm's output"},
    {'d', "debug", "[N]", FLAG(options.debug), "list the symbols and arcs in use on stderr"},
    {0, "strict-gprof", NULL, FLAG(options.strict), "repeat GNU gprof's mistakes"},
    {0, "estimate", NULL, FLAG(options.estimate), "share out time by call count, as GNU gprof does"},
    {'v', "version", NULL, FLAG(version), "print the version"},

    // hprof's own report has these too, so they do not choose this layout.
    {0, "no-inlines", NULL, FLAG(options.no_inlines), "charge inlined code to the function around it"},
    {0, "thread", "ID", TEXT(options.thread), "keep only this thread's measurements"},
    {0, "process", "ID", TEXT(options.process), "keep only this process's measurements"},
    {0, "format", "gprof", TEXT(format), "ask for this layout without any other flag"},
    {'o', "output", "FILE", TEXT(output), "write the report to FILE"},
    {'h', "help", NULL, FLAG(help), "print this help"},
};

enum { FLAG_COUNT = ARRAY_SIZE(flags), SHARED_FLAG_COUNT = 7, FIRST_LONG_CODE = UCHAR_MAX + 1 };

static int argument_kind(const struct flag *flag)
{
    if (!flag->argument)
        return no_argument;
    return flag->argument[0] == '[' ? optional_argument : required_argument;
}

void gprof_add_options(option_list *specs)
{
    for (const struct flag *flag = flags; flag < flags + FLAG_COUNT - SHARED_FLAG_COUNT; flag++) {
        const char *argument = argument_kind(flag) == required_argument ? flag->argument : NULL;
        if (flag->name)
            ARRAY_PUSH(*specs, (struct option_spec){0, flag->name, argument, flag->help, .kind = VALUE_FILE});
    }
}

static void print_help(void)
{
    puts("Usage: hprof [OPTION...] [PROGRAM [PROFILE...]]      (a.out and gmon.out by default)\n"
         "       gprof [OPTION...] [PROGRAM [PROFILE...]]      (after eval \"$(hprof env)\")\n"
         "Prints a profile in GNU gprof's layout.\n");
    for (const struct flag *flag = flags; flag < flags + FLAG_COUNT; flag++) {
        int column =
            flag->letter ? printf("  -%c%s", flag->letter, flag->name ? ", " : "") : printf("      ");
        if (flag->name)
            column += printf("--%s", flag->name);
        if (argument_kind(flag) == optional_argument)
            column += printf("[=%s", flag->argument + 1);
        else if (flag->argument)
            column += printf("%c%s", flag->name ? '=' : ' ', flag->argument);
        printf("%*s%s\n", MAX(36 - column, 1), "", flag->help);
    }
    puts("\nA SPEC is FUNCTION, FILE.c, FILE:FUNCTION or FILE:LINE. Write an optional one without a space:\n"
         "-pmain. @FILE stands for the arguments in FILE, and the profile - for standard input.");
}

struct parser {
    int argc;
    char **argv; // A copy, with each @FILE expanded.
    char letters[3 * FLAG_COUNT + 2];
    struct option names[FLAG_COUNT + 2];
};

// `rival` is a long option that must not pass for an abbreviation of one of these, or NULL.
static void parser_start(struct parser *parser, int argc, char **argv, const char *rival)
{
    *parser = (struct parser){.argc = argc, .argv = argv, .letters = ":"};
    expandargv(&parser->argc, &parser->argv); // Makes a copy only if there is an @FILE.
    if (parser->argv == argv)
        parser->argv = dupargv(argv);
    for (char **word = parser->argv; *word; word++)
        if (strncmp(*word, "\xef\xbb\xbf", 3) == 0) // An @FILE's byte order mark.
            memmove(*word, *word + 3, strlen(*word + 3) + 1);

    char *letter = parser->letters + 1;
    struct option *name = parser->names;
    for (int i = 0; i < FLAG_COUNT; i++) {
        int kind = argument_kind(&flags[i]);
        if (flags[i].letter)
            letter += sprintf(letter, "%c%.*s", flags[i].letter, kind, "::");
        if (flags[i].name)
            *name++ = (struct option){flags[i].name, kind, NULL, FIRST_LONG_CODE + i};
    }
    *name = (struct option){rival, no_argument, NULL, '?'};
    optind = 0;
}

// Returns getopt's code, and sets *flag to the option that it stands for, or to NULL.
static int parser_next(struct parser *parser, const struct flag **flag)
{
    int code = getopt_long(parser->argc, parser->argv, parser->letters, parser->names, NULL);
    *flag = NULL;
    for (int i = 0; i < FLAG_COUNT; i++)
        if (code == flags[i].letter || code == FIRST_LONG_CODE + i)
            *flag = &flags[i];
    return code;
}

static void parser_free(struct parser *parser)
{
    freeargv(parser->argv);
}

bool gprof_layout_wanted(int argc, char **argv)
{
    __attribute__((cleanup(parser_free))) struct parser parser;
    parser_start(&parser, argc, argv, "all");
    const char *format = NULL;
    bool has_own_flag = false;
    for (int i = 1; i < argc; i++)
        has_own_flag |= argv[i][0] == '@' && access(argv[i] + 1, R_OK) == 0;
    for (const struct flag *flag; parser_next(&parser, &flag) != -1;) {
        if (flag && flag->effect == SET_TEXT && flag->target == offsetof(struct invocation, format))
            format = optarg;
        has_own_flag |= flag && flag < flags + FLAG_COUNT - SHARED_FLAG_COUNT;
    }
    optind = 0;
    return format ? strcmp(format, "gprof") == 0 : has_own_flag;
}

static void add_symspec(struct gprof_options *options, enum gprof_scope scope, bool exclude, const char *text)
{
    ARRAY_PUSH(options->symspecs, (struct gprof_symspec){text, scope, exclude});
}

static enum gprof_scope scope_of(enum gprof_report report, const char *symspec)
{
    switch (report) {
    case GPROF_FLAT:
        return SCOPE_FLAT;
    case GPROF_GRAPH:
        return strchr(symspec, '/') ? SCOPE_ARCS : SCOPE_GRAPH;
    case GPROF_COUNTS:
        return SCOPE_COUNTS;
    default:
        return SCOPE_SOURCE;
    }
}

// Refusing a report for some symbols asks for it for the others.
static void choose_report(struct gprof_options *options, enum gprof_report report, bool refuse,
                          const char *spec)
{
    if (spec)
        add_symspec(options, scope_of(report, spec), refuse, spec);
    if (refuse && !spec) {
        options->reports &= ~report;
        options->refused_reports |= report;
    } else {
        options->reports |= report;
    }
}

static void apply(struct invocation *command, const struct flag *flag, const char *value)
{
    struct gprof_options *options = &command->options;
    switch (flag->effect) {
    case SET_FLAG:
        *(bool *)((char *)command + flag->target) = true;
        break;
    case SET_TEXT:
        *(const char **)((char *)command + flag->target) = value;
        break;
    case SELECT_REPORT:
    case REFUSE_REPORT:
        choose_report(options, flag->target, flag->effect == REFUSE_REPORT, value);
        break;
    case INCLUDE:
    case EXCLUDE:
        for (enum gprof_scope scope = 0; scope < SCOPE_COUNT; scope++)
            if (flag->target & 1U << scope)
                add_symspec(options, scope, flag->effect == EXCLUDE, value);
        break;
    case ADD_SOURCE_PATH:
        ARRAY_PUSH(options->source_paths, value);
        break;
    case DEMANGLE:
        options->mangled = false;
        if (value)
            options->demangling_style = value;
        break;
    }
}

// Leaves *number alone if there is no text. gprof takes whatever digits a text begins with.
static bool read_number(const struct invocation *command, char letter, const char *text, long long *number,
                        struct error *err)
{
    if (!text)
        return true;
    char *end;
    *number = strtoll(text, &end, 10);
    if (!command->options.strict && (end == text || *end || *number < 0))
        return error_usage(err, "-%c needs a whole number, not '%s'", letter, text);
    return true;
}

static bool read_numbers(struct invocation *command, struct error *err)
{
    long long width = 80, table_length = 10, min_count = 1;
    if (!read_number(command, 'w', command->width, &width, err) ||
        !read_number(command, 't', command->table_length, &table_length, err) ||
        !read_number(command, 'm', command->min_count, &min_count, err))
        return false;
    command->options.width = MIN(MAX(width, 1), INT_MAX);
    command->options.table_length = MIN(MAX(table_length, 0), INT_MAX);
    command->options.min_count = min_count;
    return true;
}

static bool read_layout(const char *name, enum gmon_layout *layout, struct error *err)
{
    static const char initials[] = "amb4"; // Only the first letter counts.
    static const enum gmon_layout layouts[] = {GMON_LAYOUT_AUTO, GMON_LAYOUT_GNU, GMON_LAYOUT_OLD_BSD,
                                               GMON_LAYOUT_BSD44};
    const char *initial = name[0] ? strchr(initials, name[0]) : NULL;
    if (!initial)
        return error_usage(err, "cannot read file format '%s'; choose auto, magic, bsd or 4.4bsd", name);
    *layout = layouts[initial - initials];
    return true;
}

static bool finish(struct invocation *command, char **operands, struct error *err)
{
    struct gprof_options *options = &command->options;
    if (*operands)
        options->program = *operands++;
    while (*operands)
        ARRAY_PUSH(options->profiles, *operands++);
    if (options->profiles.count == 0)
        ARRAY_PUSH(options->profiles, "gmon.out");
    if (getenv("GPROF_PATH"))
        ARRAY_PUSH(options->source_paths, getenv("GPROF_PATH"));

    if (options->reports & GPROF_SUM)
        options->by_line = true; // So that the sum serves a later -l.
    if (options->map_file)
        options->reports |= GPROF_FILE_ORDER;
    if (options->map_file && options->reports & GPROF_FUNCTION_ORDER)
        return error_usage(err, "-r orders functions and -R orders files; choose one");
    if (command->format && strcmp(command->format, "gprof") != 0)
        return error_usage(err, "gprof has only its own layout; for others run hprof --format=%s",
                           command->format);
    if (command->layout && !read_layout(command->layout, &options->layout, err))
        return false;
    return read_numbers(command, err);
}

static bool parse(struct parser *parser, struct invocation *command, struct error *err)
{
    const struct flag *flag;
    for (int code; (code = parser_next(parser, &flag)) != -1;) {
        if (flag) {
            apply(command, flag, optarg);
            continue;
        }
        const char letter[] = {'-', (char)optopt, '\0'};
        const char *typed = optopt > 0 && optopt < FIRST_LONG_CODE ? letter : parser->argv[optind - 1];
        if (code == ':')
            return error_usage(err, "%s needs a value; see hprof --format=gprof --help", typed);
        return error_usage(err, "%s is not an option of gprof's layout; see hprof --format=gprof --help",
                           typed);
    }
    return finish(command, parser->argv + optind, err);
}

static bool report(const struct gprof_options *options, const char *output, struct error *err)
{
    if (!output || strcmp(output, "-") == 0)
        return gprof_run(options, stdout, err);
    if (!operands_check_output(output, options->program, options->profiles.items, options->profiles.count,
                               err))
        return false;
    struct output_file file;
    if (gprof_run(options, output_file_open(&file), err))
        return output_file_save(&file, output, err);
    output_file_discard(&file);
    return false;
}

static bool execute(const struct invocation *command, struct error *err)
{
    if (command->help)
        print_help();
    else if (command->version)
        puts("hprof " HPROF_VERSION);
    else
        return report(&command->options, command->output, err);
    return true;
}

bool gprof_command(int argc, char **argv, struct error *err)
{
    __attribute__((cleanup(parser_free))) struct parser parser;
    parser_start(&parser, argc, argv, NULL);
    struct invocation command = {0};
    bool done = parse(&parser, &command, err) && execute(&command, err);
    free(command.options.symspecs.items);
    free(command.options.source_paths.items);
    free(command.options.profiles.items);
    return done;
}
