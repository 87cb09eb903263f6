// miss_curves.h: how simulated miss rates change with the size of the input, and where they jump.
#pragma once
#include "analyzer/compare/scale.h"

struct miss_curve {
    const struct scale_row *row; // NULL for the whole program.
    enum miss_kind kind;
    const struct miss_figures *points; // One for each size. The scale owns them.
    size_t jump;                       // The first size after the jump; 0 if there is none.
};

typedef ARRAY(struct miss_curve) miss_curves;

// For each kind: the functions with most misses at the largest size, or with `all` every one that has any,
// and then the whole program. Empty if nothing was simulated. The caller frees the items.
miss_curves scale_miss_curves(const struct scale *scale, bool all);
