// check.h: a submission judged against expectations. One passes only if all of its range does.
#pragma once
#include "analyzer/grade/reading.h"

// A check's verdict is the last of these that any expectation has.
enum verdict { VERDICT_PASSED, VERDICT_NOISY, VERDICT_FAILED, VERDICT_ERROR, VERDICT_COUNT };

struct judgement {
    const struct expectation *expectation;
    enum verdict verdict;
    struct reading left, right;
    const char *error; // With VERDICT_ERROR: what is unknown or was not recorded. It belongs to the check.
};

struct check {
    ARRAY(struct judgement) judgements; // One for each expectation.
    enum verdict verdict;
    size_t counts[VERDICT_COUNT];
    double score, most_score;
    size_t runs;         // 0 if nothing was judged.
    char *problem;       // Why nothing was judged, or NULL. It starts with the file's name.
    ARRAY(char *) notes; // What a reader of the verdicts should know.
};

// Borrows the expectations only. `baseline` may be NULL if none of them needs it.
struct check check_run(const expectation_list *expectations, const struct submission *submission,
                       const struct submission *baseline);
// A check in which nothing could be judged.
struct check check_refuse(const expectation_list *expectations, const char *problem);
void check_free(struct check *check);           // Accepts a zeroed one.
const char *verdict_name(enum verdict verdict); // "passed", "noisy", "failed" or "error"
