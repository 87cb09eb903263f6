#include "analyzer/cli/grading.h"
#include "analyzer/cli/operands.h"

#include <fnmatch.h>

const struct option_spec grading_options[] = {
    {'e', "expect", "EXPR", .help = "what must hold; may be repeated"},
    {'f', "expect-file", "FILE", "read expectations from FILE, one a line", .kind = VALUE_FILE},
    {0, "baseline", "REF", "the profile that speedup and baseline(...) refer to", .kind = VALUE_FILE},
    {0, "exit-status", "N", .help = "the status of a run that did its work; 0 by default"},
    {0, "partial", .help = "judge a killed, failed, paused or damaged run as it stands"},
    {0}};

// It exists, or ends in an extension. Of expectations, only one with a title can end so.
static bool is_like_a_path(const char *word)
{
    return access(word, F_OK) == 0 ||
           (fnmatch("*.[[:alpha:]]*([[:alnum:]_.-])", word, FNM_EXTMATCH) == 0 && !strchr(word, '#'));
}

// After `--expect A`, further expectations may follow as operands. A faulty one must be reported as such, but
// the name of a missing profile may hold the same signs.
static bool is_expectation(const struct arguments *arguments, const char *word)
{
    if (!strpbrk(word, "<>=") || is_like_a_path(word))
        return false;
    __attribute__((cleanup(expectations_free))) expectation_list parsed = {0};
    struct error ignored;
    if (expectations_add(&parsed, "", 1, word, &ignored))
        return parsed.count > 0;
    return option_value(arguments, "expect") && (strpbrk(word, "<>( ") || strstr(word, "=="));
}

static bool names_a_file(const struct given_option *given)
{
    return strcmp(given->spec->name, "expect-file") == 0 ||
           (strcmp(given->spec->name, "expect") == 0 && is_like_a_path(given->value));
}

// Each expectation on the command line counts as a line.
static bool add_typed(struct grading *grading, size_t *line, const char *text, struct error *err)
{
    if (expectations_add(&grading->expectations, "--expect", ++*line, text, err))
        return true;
    err->status = STATUS_BAD_USAGE;
    return false;
}

static bool read_expectations(const struct arguments *arguments, struct grading *grading, struct error *err)
{
    size_t line = 0;
    ARRAY_EACH (given, arguments->given) {
        if (names_a_file(given)
                ? !expectations_read(&grading->expectations, given->value, err)
                : strcmp(given->spec->name, "expect") == 0 && !add_typed(grading, &line, given->value, err))
            return false;
    }
    for (char **word = arguments->operands; *word; word++)
        if (is_expectation(arguments, *word) && !add_typed(grading, &line, *word, err))
            return false;
    return true;
}

bool grading_check_formula(const struct grading *grading, const struct formula *formula, struct error *err)
{
    return !formula->needs_baseline || grading->baseline ||
           error_usage(err, "%s needs a profile to compare with; give --baseline REF", formula->text);
}

bool grading_read(const struct arguments *arguments, const char *event, struct grading *grading,
                  struct error *err)
{
    ARRAY_EACH (given, arguments->given)
        if (names_a_file(given))
            ARRAY_PUSH(grading->inputs, given->value);
    for (char **word = arguments->operands; *word; word++)
        if (!is_expectation(arguments, *word))
            ARRAY_PUSH(grading->files, *word);

    long long status = 0;
    if (!option_integer(arguments, "exit-status", 0, 255, &status, err) ||
        !read_expectations(arguments, grading, err))
        return false;
    grading->rules = (struct submission_rules){(int)status, option_value(arguments, "partial"), event};
    const char *baseline = option_value(arguments, "baseline");
    if (baseline) {
        grading->loaded =
            submission_load((struct profile_request){.paths = &baseline, .path_count = 1}, grading->rules);
        grading->baseline = &grading->loaded;
    }
    ARRAY_EACH (expectation, grading->expectations)
        if (!grading_check_formula(grading, &expectation->left, err) ||
            !grading_check_formula(grading, &expectation->right, err))
            return false;
    return true;
}

bool grading_check_output(const struct grading *grading, const char *path, struct error *err)
{
    if (!path)
        return true;
    AUTO_FREE char *output = lrealpath(path);
    ARRAY_EACH (input, grading->inputs) {
        AUTO_FREE char *expectations = lrealpath(*input);
        if (strcmp(output, expectations) == 0)
            return error_usage(err, "%s holds the expectations; give the results another name", path);
    }
    return operands_check_output(path, NULL, grading->files.items, grading->files.count, err);
}

void grading_free(struct grading *grading)
{
    expectations_free(&grading->expectations);
    submission_free(&grading->loaded);
    free(grading->files.items);
    free(grading->inputs.items);
}
