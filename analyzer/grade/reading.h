// reading.h: the value of a formula for one submission, per run, and the range in which the truth lies.
#pragma once
#include "analyzer/grade/expectation.h"
#include "analyzer/grade/submission.h"

struct reading {
    // Exact if `low` equals `high`. The bounds may be infinite. All are NAN where nothing is known.
    long double value, low, high;
    // NULL if only noise widens the range. Otherwise a printable sentence on what was not recorded, and how
    // to record it. The caller frees it.
    char *missing;
};

// Both submissions must have a profile. `baseline` may be NULL if the formula needs none.
struct reading reading_of(const struct formula *formula, const struct submission *submission,
                          const struct submission *baseline);
