// annotate.c: hprof annotate [OPTION]... [FUNCTION]... [PROGRAM [PROFILE]...]
#include "analyzer/report/annotate.h"
#include "analyzer/cli/commands.h"
#include "analyzer/cli/formats.h"
#include "analyzer/cli/operands.h"
#include "analyzer/cli/viewing.h"
#include "gmon/files.h"

#include <fnmatch.h>

enum { MOST_UNASKED = 5 };
static const double least_unasked_percent = 2;

static const struct option_spec own_options[] = {
    {0, "asm", .help = "show the instructions under their source lines"},
    {0, "all", .help = "leave out no lines, and without FUNCTION no function that has time"},
    {0, "format", "NAME", "text or json", .choices = "text json"},
    {0}};

typedef ARRAY(const char *) word_list;
typedef ARRAY(uint32_t) row_list;

// A missing file is still taken for one if it is named like one, so that the error is about the file.
static bool names_input(const char *word)
{
    enum file_kind kind = file_kind_of(word);
    if (kind == FILE_PROGRAM || kind == FILE_PROFILE || kind == FILE_SPECIAL)
        return true;
    return fnmatch("@(-|?(*/)gmon.*|*.out|?(.)./!(*.*))", word, FNM_EXTMATCH) == 0;
}

// Programs are often named after their main function.
static void take_program_as_function(const struct profile *profile, const char *program, word_list *patterns)
{
    ARRAY_EACH (function, profile->functions)
        if (program && !patterns->count && strcmp(function->name, program) == 0) {
            text_warn("%s is taken as a function; for the whole program, write ./%s", program, program);
            ARRAY_PUSH(*patterns, program);
        }
}

// A pattern stands for the user's functions if it fits any. Sets *has_library if one does not.
static bool match_patterns(const struct profile *profile, word_list patterns, bool *wanted, bool *has_library,
                           struct error *err)
{
    ARRAY_EACH (pattern, patterns) {
        AUTO_FREE bool *matches = xcalloc(profile->functions.count, sizeof *matches);
        if (!view_match(profile, *pattern, matches, err))
            return false;
        bool has_own = false;
        for (size_t i = 0; i < profile->functions.count; i++)
            has_own |= matches[i] && !profile->functions.items[i].is_library;
        for (size_t i = 0; i < profile->functions.count; i++)
            wanted[i] |= matches[i] && !(has_own && profile->functions.items[i].is_library);
        *has_library |= !has_own;
    }
    return true;
}

// `wanted` is NULL for the costliest.
static row_list choose_rows(const struct view *view, const bool *wanted, bool all)
{
    row_list rows = {0};
    for (uint32_t i = 0; i < view->rows.count; i++) {
        const struct view_row *row = &view->rows.items[i];
        if (row->id >= view->profile->functions.count || row->function->module == PROFILE_NONE ||
            row->function->kind == PROFILE_SPINNING)
            continue;
        bool is_costly = !rows.count ||
                         (rows.count < MOST_UNASKED && view_share(view, &row->own) >= least_unasked_percent);
        if (wanted ? wanted[row->id] : is_costly || (all && row->total.amount > 0))
            ARRAY_PUSH(rows, i);
    }
    return rows;
}

static bool deliver(const struct profile *profile, const struct arguments *arguments,
                    const struct viewing *viewing, word_list patterns, struct destination *destination,
                    struct error *err)
{
    AUTO_FREE bool *wanted = xcalloc(profile->functions.count, sizeof *wanted);
    bool expand = option_value(arguments, "expand");
    if (!match_patterns(profile, patterns, wanted, &expand, err))
        return false;
    struct annotation_options options = {option_value(arguments, "asm"), option_value(arguments, "all")};
    struct view *view = view_create(
        profile, (struct view_options){viewing->metric, .fold = !expand, .narrowing = viewing->narrowing});
    row_list rows = choose_rows(view, patterns.count ? wanted : NULL, options.all);
    if (rows.count) {
        destination_warn(destination, profile);
        (destination->format == FORMAT_JSON ? annotate_json : annotate_text)(
            view, options, rows.items, rows.count, destination_open(destination, stdout));
    }
    free(rows.items);
    view_free(view);
    const char *advice = profile_has_counts(profile) ? NULL : profile->counting_advice;
    if (!rows.count)
        return error_set(err, "%s has no samples and no counted calls%s\nGive the program more work%s%s.",
                         patterns.count ? patterns.items[0] : "the program's code",
                         view_filters(&viewing->narrowing) ? " in the stacks selected" : "",
                         advice ? ", or " : "", advice ?: "");
    return destination_close(destination, err);
}

static bool annotate(const struct arguments *arguments, struct error *err)
{
    __attribute__((cleanup(viewing_free))) struct viewing viewing = {.request.by_address =
                                                                         option_value(arguments, "asm")};
    word_list inputs = {0}, patterns = {0};
    for (char **word = arguments->operands; *word; word++) {
        word_list *list = names_input(*word) ? &inputs : &patterns;
        ARRAY_PUSH(*list, *word);
    }
    viewing_read_selection(arguments, &viewing);
    struct destination destination;
    struct profile *profile;
    bool ok = destination_choose(arguments, &destination, err) &&
              operands_read(inputs.items, inputs.count, &viewing.request, err) &&
              viewing_load(&viewing, destination.path, &profile, err);
    if (ok) {
        take_program_as_function(profile, viewing.request.program, &patterns);
        ok = deliver(profile, arguments, &viewing, patterns, &destination, err);
        profile_free(profile);
    }
    free(inputs.items);
    free(patterns.items);
    return ok;
}

const struct command annotate_command = {
    .name = "annotate",
    .usage = "[OPTION]... [FUNCTION]... [PROGRAM [PROFILE]...]",
    .summary = "show source or assembly with each line's time and calls",
    .details = "FUNCTION is a name, a source file or a regular expression; the default is the costliest.",
    .example = "hprof annotate --asm find_word",
    .options = {own_options, output_options, selection_options},
    .operands = VALUE_FILE,
    .run = annotate,
};
