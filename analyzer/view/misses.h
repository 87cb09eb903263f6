// misses.h: miss rates, from the simulated events of a profile. Sampled events are too noisy to divide.
#pragma once
#include "analyzer/profile/profile.h"

#include <math.h>

enum miss_kind { MISS_L1, MISS_LL, MISS_BRANCH, MISS_KINDS };

struct misses {
    double count;
    double chances; // Loads and stores for both caches, and branches for the predictor.
};

// For each kind. That of a kind that was not simulated is zero.
struct miss_figures {
    struct misses of[MISS_KINDS];
};

const char *miss_kind_name(enum miss_kind kind);  // "L1", "LL" or "branch"
const char *miss_kind_event(enum miss_kind kind); // The one to rank by, such as "L1-dcache-load-misses".
bool misses_are_known(const struct profile *profile, enum miss_kind kind);
bool misses_any_known(const struct profile *profile);
// Of one item of a table of costs; with NULL for the table, of the whole profile.
struct miss_figures misses_at(const struct profile *profile, const struct costs *costs, size_t item);
void misses_add(struct miss_figures *sum, struct miss_figures part);

static inline double misses_percent(struct misses misses)
{
    return misses.chances > 0 ? 100 * misses.count / misses.chances : NAN;
}
