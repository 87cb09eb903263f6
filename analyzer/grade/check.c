#include "analyzer/grade/check.h"
#include "analyzer/util/text.h"

#include <float.h>
#include <math.h>

// So that 0.1 * 30 is 3. Whole numbers are exact as they stand.
static bool is_same(long double a, long double b)
{
    bool are_whole = a == floorl(a) && b == floorl(b);
    return a == b || (!are_whole && isfinite(a - b) && fabsl(a - b) <= 16 * LDBL_EPSILON * fabsl(a));
}

static bool is_below(long double a, long double b)
{
    return a < b && !is_same(a, b);
}

static enum verdict verdict_of(enum comparison comparison, struct reading a, struct reading b)
{
    if (isnan(a.value) || isnan(b.value))
        return VERDICT_ERROR;
    bool may_be_less = is_below(a.low, b.high), may_be_greater = is_below(b.low, a.high);
    bool may_be_equal = !is_below(a.high, b.low) && !is_below(b.high, a.low);
    bool wants_less = comparison == IS_LESS || comparison == IS_AT_MOST || comparison == IS_UNEQUAL;
    bool wants_greater = comparison == IS_GREATER || comparison == IS_AT_LEAST || comparison == IS_UNEQUAL;
    bool wants_equal = comparison == IS_AT_MOST || comparison == IS_EQUAL || comparison == IS_AT_LEAST;
    bool may_hold =
        (may_be_less && wants_less) || (may_be_equal && wants_equal) || (may_be_greater && wants_greater);
    bool may_fail =
        (may_be_less && !wants_less) || (may_be_equal && !wants_equal) || (may_be_greater && !wants_greater);
    if (may_hold != may_fail)
        return may_hold ? VERDICT_PASSED : VERDICT_FAILED;
    return a.missing || b.missing ? VERDICT_ERROR : VERDICT_NOISY;
}

static void add(struct check *check, struct judgement judgement)
{
    ARRAY_PUSH(check->judgements, judgement);
    check->counts[judgement.verdict]++;
    check->verdict = MAX(check->verdict, judgement.verdict);
    check->most_score += judgement.expectation->points;
    check->score += judgement.verdict == VERDICT_PASSED ? judgement.expectation->points : 0;
}

struct check check_refuse(const expectation_list *expectations, const char *problem)
{
    struct check check = {.verdict = VERDICT_ERROR, .problem = text_clean_lines(problem)};
    const struct reading nothing = {NAN, NAN, NAN, NULL};
    ARRAY_EACH (expectation, *expectations)
        add(&check, (struct judgement){expectation, VERDICT_ERROR, nothing, nothing, check.problem});
    return check;
}

static void add_notes(struct check *check, const struct submission *submission,
                      const struct submission *baseline)
{
    const struct profile *profile = submission->profile;
    if (submission->problem)
        ARRAY_PUSH(check->notes, xasprintf("Judged as it stands, though %s.", submission->problem));
    if (profile->estimated)
        ARRAY_PUSH(check->notes,
                   xstrdup("A classic gprof file leaves out the calls that libraries make, and does "
                           "not say whether the program succeeded."));
    else if (profile->program != PROFILE_NONE && !profile_program(profile)->has_lines)
        ARRAY_PUSH(check->notes,
                   xasprintf("Without debug information, inlined copies of a function go unnoticed. "
                             "Unless the program is built with -O0, %s and keep it.",
                             profile_remedy_for_lines(profile, profile->program)));
    if (profile->gaps & (PROFILE_SKIPS_CALLERS | PROFILE_OWN_NEW))
        ARRAY_EACH (warning, profile->warnings)
            ARRAY_PUSH(check->notes, xstrdup(*warning));
    const char *doubt = submission_doubt(submission, baseline);
    if (doubt)
        ARRAY_PUSH(check->notes, xstrdup(doubt));
}

struct check check_run(const expectation_list *expectations, const struct submission *submission,
                       const struct submission *baseline)
{
    const struct submission *unusable = !submission->is_usable             ? submission
                                        : baseline && !baseline->is_usable ? baseline
                                                                           : NULL;
    if (unusable) {
        AUTO_FREE char *problem = concat(unusable->path, ": ", unusable->problem, NULL);
        return check_refuse(expectations, problem);
    }
    struct check check = {.runs = submission->profile->runs.count};
    ARRAY_EACH (expectation, *expectations) {
        struct judgement judgement = {expectation,
                                      .left = reading_of(&expectation->left, submission, baseline),
                                      .right = reading_of(&expectation->right, submission, baseline)};
        judgement.verdict = verdict_of(expectation->comparison, judgement.left, judgement.right);
        if (judgement.verdict == VERDICT_ERROR)
            judgement.error = judgement.left.missing && !isnan(judgement.right.value)
                                  ? judgement.left.missing
                                  : judgement.right.missing;
        add(&check, judgement);
    }
    add_notes(&check, submission, baseline);
    return check;
}

void check_free(struct check *check)
{
    ARRAY_EACH (judgement, check->judgements) {
        free(judgement->left.missing);
        free(judgement->right.missing);
    }
    ARRAY_EACH (note, check->notes)
        free(*note);
    free(check->notes.items);
    free(check->judgements.items);
    free(check->problem);
    *check = (struct check){0};
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[VERDICT_COUNT] = {"passed", "noisy", "failed", "error"};
    return names[verdict];
}
