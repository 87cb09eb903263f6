// growth.h: which of seven models a series of measurements follows as the input grows.
#pragma once
#include "analyzer/util/statistics.h"

#include <stdbool.h>
#include <stddef.h>

enum growth_model {
    GROWTH_CONSTANT,
    GROWTH_LOG,
    GROWTH_LINEAR,
    GROWTH_N_LOG_N,
    GROWTH_SQUARE,
    GROWTH_CUBE,
    GROWTH_EXPONENTIAL,
    GROWTH_NONE, // Too little was measured to say.
};

struct growth_point {
    double size;
    double value; // NAN if it was not measured.
    double error; // Its standard error; 0 for an exact count.
};

// A multiple of the model plus one of a lesser model; or, for 2^n and a free power, a line through
// logarithms.
struct growth_curve {
    double first, second;
    enum growth_model lesser;
};

struct growth_fit {
    enum growth_model model;
    unsigned rivals;          // A bit for each other model that the data cannot tell from it.
    bool is_poor;             // No model describes the points well, so the curve is a free power of n.
    struct interval exponent; // The slope on log-log axes. Two counts give no limits.
    struct interval base;     // For GROWTH_EXPONENTIAL: the factor for each step of 1 in n.
    struct growth_curve curves[GROWTH_NONE + 1]; // For each model, and last for a free power of n.
};

// Sizes are at least 1, and rise. `expected` is chosen if the data allow it; it may be GROWTH_NONE.
struct growth_fit growth_fit(const struct growth_point *points, size_t count, enum growth_model expected);
double growth_value(const struct growth_fit *fit, double size); // On the fitted curve; NAN for GROWTH_NONE.
// The same, with the least and the most that rival models give.
struct interval growth_range(const struct growth_fit *fit, double size);
char *growth_rival_names(const struct growth_fit *fit, const char *separator); // The caller frees it.
const char *growth_name(enum growth_model model); // "n log n"; NULL for GROWTH_NONE.
