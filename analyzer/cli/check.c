// check.c: hprof check [PROGRAM] PROFILE... --expect EXPR...
#include "analyzer/cli/commands.h"
#include "analyzer/cli/formats.h"
#include "analyzer/cli/grading.h"
#include "analyzer/cli/operands.h"
#include "analyzer/report/grades.h"
#include "analyzer/util/text.h"
#include "gmon/files.h"

static const struct option_spec own_options[] = {
    {0, "gradescope", "FILE", "also write Gradescope's results.json", .kind = VALUE_FILE},
    {0, "junit", "FILE", "also write JUnit XML", .kind = VALUE_FILE},
    {0, "format", "NAME", "text (the default), json or csv", .choices = "text json csv"},
    {0}};

static bool judge(const struct arguments *arguments, struct grading *grading, struct check *out,
                  struct error *err)
{
    struct profile_request request = {0};
    if (!grading_read(arguments, NULL, grading, err) ||
        !operands_read(grading->files.items, grading->files.count, &request, err))
        return false;
    if (!grading->expectations.count)
        return error_usage(
            err, "check needs an expectation, as in: hprof check gmon.out --expect 'total(f) < 10%%'");
    // A profile that is missing must not be taken for a program, with gmon.out in its place.
    if (grading->files.count && request.program == grading->files.items[0] &&
        file_kind_of(request.program) != FILE_PROGRAM)
        request = (struct profile_request){.paths = grading->files.items, .path_count = grading->files.count};
    struct submission submission = submission_load(request, grading->rules);
    *out = check_run(&grading->expectations, &submission, grading->baseline);
    submission_free(&submission);
    return true;
}

static bool save(const struct check *check, const struct grading *grading, const char *path,
                 void (*report)(const struct check *, FILE *), struct error *err)
{
    if (!path)
        return true;
    if (!grading_check_output(grading, path, err))
        return false;
    struct output_file file;
    report(check, output_file_open(&file));
    return output_file_save(&file, path, err);
}

static bool print(const struct check *check, struct destination *destination, struct error *err)
{
    // Where a person is reading the report, it says this itself.
    bool is_watched = destination->format == FORMAT_TEXT && !destination->path && isatty(STDOUT_FILENO);
    if (check->problem && !is_watched)
        text_warn("%s", check->problem);
    ARRAY_EACH (judgement, check->judgements)
        if (judgement->error && !check->problem && !is_watched)
            text_warn("%s: %s", judgement->expectation->text, judgement->error);
    FILE *out = destination_open(destination, stdout);
    if (destination->format == FORMAT_JSON)
        report_check_json(check, out);
    else if (destination->format == FORMAT_CSV)
        report_check_csv(check, out);
    else
        report_check_text(check, out);
    return destination_close(destination, err);
}

static bool run(const struct arguments *arguments, struct error *err)
{
    static const int statuses[VERDICT_COUNT] = {0, STATUS_TOO_NOISY, STATUS_CHECK_FAILED, STATUS_BAD_INPUT};
    __attribute__((cleanup(grading_free))) struct grading grading = {0};
    __attribute__((cleanup(check_free))) struct check check = {0};
    struct destination destination;
    if (!destination_choose(arguments, &destination, err))
        return false;
    // Whatever goes wrong, an autograder gets results, and never those of an earlier check.
    bool judged = judge(arguments, &grading, &check, err);
    if (!judged)
        check = check_refuse(&(expectation_list){0}, err->text);
    return save(&check, &grading, option_value(arguments, "gradescope"), report_check_gradescope, err) &&
           save(&check, &grading, option_value(arguments, "junit"), report_check_junit, err) && judged &&
           grading_check_output(&grading, destination.path, err) && print(&check, &destination, err) &&
           command_exit(statuses[check.verdict], err);
}

const struct command check_command = {
    .name = "check",
    .usage = "[OPTION]... [PROGRAM] [PROFILE]... --expect EXPR...",
    .summary = "test a profile against expectations, for autograders and CI",
    .details =
        "Measures, per run: calls(f), calls(a -> b), self(f), own(f), total(f), cpu, elapsed, threads,\n"
        "speedup, speedup(f), lock_wait, lock_wait(f), baseline(...).\n"
        "Join them with + - * /; times take s, ms, us or %.\n"
        "An event, with _ for -, is a measure too: page_faults, page_faults(f), own_page_faults(f).\n"
        "Exit status: 0 passed, 3 failed, 4 too noisy to tell, 1 unknown function or no evidence.",
    .example = "hprof check gmon.out --expect 'calls(find) == 240000' --expect 'total(fold) < 10%'\n"
               "hprof check gmon.out --baseline slow.out --expect 'speedup >= 20'",
    .options = {grading_options, own_options, output_options},
    .operands = VALUE_FILE,
    .run = run,
};
