#include "analyzer/cli/options.h"
#include "analyzer/cli/simulation.h"
#include "base/sys.h"

#include <assert.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <limits.h>

const struct option_spec output_options[] = {
    {'o', "output", "FILE", "write the report to FILE", .kind = VALUE_FILE}, {0}};

static const struct option_spec *find_spec(const option_list *specs, const char *name)
{
    ARRAY_EACH (spec, *specs)
        if (strcmp(spec->name, name) == 0)
            return spec;
    return NULL;
}

static void add_spec(option_list *specs, struct option_spec spec)
{
    if (!find_spec(specs, spec.name))
        ARRAY_PUSH(*specs, spec);
}

option_list options_of(const struct command *command)
{
    option_list specs = {0};
    for (size_t i = 0; i < ARRAY_SIZE(command->options); i++)
        for (const struct option_spec *spec = command->options[i]; spec && spec->name; spec++)
            add_spec(&specs, *spec);
    for (size_t i = 0; command->takes_run_options && i < RUN_OPTION_COUNT; i++) {
        const struct run_option *option = &run_options[i];
        bool is_file = option->argument && strcmp(option->argument, "FILE") == 0;
        add_spec(&specs, (struct option_spec){option->letter, option->name, option->argument, option->help,
                                              is_file ? VALUE_FILE : VALUE_TEXT, NULL, option->variable});
    }
    for (const struct option_spec *spec = simulation_options; command->takes_run_options && spec->name;
         spec++)
        add_spec(&specs, *spec);
    add_spec(&specs, (struct option_spec){'h', "help", .help = "print this help"});
    return specs;
}

enum { OPERAND_CODE = 1, FIRST_LONG_CODE = UCHAR_MAX + 1 };

static void describe_to_getopt(const option_list *specs, char *letters, struct option *names)
{
    for (size_t i = 0; i < specs->count; i++) {
        const struct option_spec *spec = &specs->items[i];
        names[i] = (struct option){spec->name, spec->argument != NULL, NULL, FIRST_LONG_CODE + (int)i};
        if (spec->letter)
            letters += sprintf(letters, "%c%s", spec->letter, spec->argument ? ":" : "");
    }
}

static const struct option_spec *spec_of_code(const option_list *specs, int code)
{
    ARRAY_EACH (spec, *specs)
        if (code == spec->letter || code == FIRST_LONG_CODE + (spec - specs->items))
            return spec;
    return NULL;
}

static bool refuse(const struct arguments *arguments, int code, const char *word, struct error *err)
{
    const char *name = arguments->command->name;
    const char letter[] = {'-', (char)optopt, '\0'};
    const char *typed = word[1] == '-' ? word : letter;
    if (code == ':')
        return error_usage(err, "%s needs a value; see hprof %s --help", typed, name);
    if (optopt >= FIRST_LONG_CODE)
        return error_usage(err, "--%s takes no value; see hprof %s --help",
                           spec_of_code(&arguments->specs, optopt)->name, name);
    return error_usage(err, "%s has no option %s; see hprof %s --help", name, typed, name);
}

bool options_parse(const struct command *command, int argc, char **argv, struct arguments *out,
                   struct error *err)
{
    *out = (struct arguments){command, options_of(command), .operands = xcalloc(argc, sizeof *argv)};
    AUTO_FREE char *letters = xcalloc(2 * out->specs.count + 3, 1);
    AUTO_FREE struct option *names = xcalloc(out->specs.count + 1, sizeof *names);
    describe_to_getopt(&out->specs, stpcpy(letters, command->operands == VALUE_COMMAND ? "+:" : "-:"), names);

    optind = 0;
    int word = 1;
    for (int code; (code = getopt_long(argc, argv, letters, names, NULL)) != -1; word = optind) {
        if (code == OPERAND_CODE) {
            out->operands[out->operand_count++] = optarg;
            continue;
        }
        const struct option_spec *spec = spec_of_code(&out->specs, code);
        if (!spec)
            return refuse(out, code, argv[word], err);
        if (spec->argument && !*optarg)
            return error_usage(err, "--%s needs a value; see hprof %s --help", spec->name, command->name);
        ARRAY_PUSH(out->given, (struct given_option){spec, spec->argument ? optarg : ""});
        if (strcmp(spec->name, "help") == 0)
            return true;
    }
    bool has_dashes = optind > word;
    out->before_dashes = out->operand_count + (has_dashes ? 0 : argc - optind);
    while (optind < argc)
        out->operands[out->operand_count++] = argv[optind++];
    return true;
}

void options_free(struct arguments *arguments)
{
    free(arguments->specs.items);
    free(arguments->given.items);
    free(arguments->operands);
}

const char *option_value_at(const struct arguments *arguments, const char *name, size_t index)
{
    const struct option_spec *spec = find_spec(&arguments->specs, name);
    assert(spec);
    ARRAY_EACH (given, arguments->given)
        if (given->spec == spec && index-- == 0)
            return given->value;
    return NULL;
}

const char *option_value(const struct arguments *arguments, const char *name)
{
    const struct option_spec *spec = find_spec(&arguments->specs, name);
    assert(spec);
    const char *last = NULL;
    ARRAY_EACH (given, arguments->given)
        if (given->spec == spec)
            last = given->value;
    return last;
}

bool option_integer(const struct arguments *arguments, const char *name, long long low, long long high,
                    long long *out, struct error *err)
{
    const char *text = option_value(arguments, name);
    if (!text)
        return true;
    char *end;
    errno = 0;
    long long number = strtoll(text, &end, 10);
    if (*end || errno || number < low || number > high)
        return error_usage(err, "--%s needs a whole number from %lld to %lld, not \"%s\"", name, low, high,
                           text);
    *out = number;
    return true;
}

bool option_real(const struct arguments *arguments, const char *name, double low, double high, double *out,
                 struct error *err)
{
    const char *text = option_value(arguments, name);
    if (!text)
        return true;
    char *end;
    double number = strtod(text, &end);
    if (*end || !(number >= low && number <= high))
        return error_usage(err, "--%s needs a number from %.10g to %.10g, not \"%s\"", name, low, high, text);
    *out = number;
    return true;
}

bool options_export_run(const struct arguments *arguments, struct run_settings *out, struct error *err)
{
    *out = run_defaults;
    for (const struct run_option *option = run_options; option < run_options + RUN_OPTION_COUNT; option++) {
        bool is_list = option->argument && strstr(option->argument, "...");
        AUTO_FREE char *list = NULL;
        ARRAY_EACH (given, arguments->given) {
            if (!given->spec->variable || strcmp(given->spec->variable, option->variable) != 0)
                continue;
            const char *value = option->argument ? given->value : "1";
            if (is_list)
                value = list = reconcat(list, list ? list : "", list ? "," : "", value, NULL);
            struct run_settings ignored = run_defaults;
            if (!option->apply(&ignored, value))
                return error_usage(err, "--%s needs %s, not \"%s\"", option->name, option->expected, value);
            setenv(option->variable, value, 1);
        }
        const char *value = run_getenv(environ, option->variable);
        if (value && !option->apply(out, value))
            return error_usage(err, "%s needs %s, not \"%s\"", option->variable, option->expected, value);
    }
    if (out->period && !out->events && !run_clock_frequency(out))
        return error_usage(err, "without -e the period is in nanoseconds, and must be at least %d",
                           (int)(NS_PER_SECOND / RUN_HIGHEST_FREQUENCY));
    if (out->delay_ms) {
        AUTO_FREE char *now = xasprintf("%" PRIu64, sys_clock_ns(CLOCK_MONOTONIC));
        setenv(RUN_START_VARIABLE, now, 1);
    }
    return simulation_options_export(arguments, err);
}

bool command_exit(int status, struct error *err)
{
    *err = (struct error){.status = status};
    return false;
}
