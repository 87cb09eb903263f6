// grading.h: the options that `hprof check` and `hprof table` share.
#pragma once
#include "analyzer/cli/options.h"
#include "analyzer/grade/check.h"

extern const struct option_spec grading_options[];

struct grading {
    struct submission_rules rules;
    expectation_list expectations;
    ARRAY(const char *) files;         // The operands that are not expectations.
    ARRAY(const char *) inputs;        // The files of expectations.
    const struct submission *baseline; // NULL without --baseline. It may be unusable.
    struct submission loaded;
};

// `event` is as in the rules. The struct must start zeroed and not move. Call grading_free whatever the
// result.
MUST_CHECK bool grading_read(const struct arguments *arguments, const char *event, struct grading *grading,
                             struct error *err);
MUST_CHECK bool grading_check_formula(const struct grading *grading, const struct formula *formula,
                                      struct error *err);
// Fails if `path`, which may be NULL, would overwrite a program, a profile or the expectations.
MUST_CHECK bool grading_check_output(const struct grading *grading, const char *path, struct error *err);
void grading_free(struct grading *grading);
