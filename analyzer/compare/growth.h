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

struct growth_fit {
    enum growth_model model;
    unsigned rivals;          // A bit for each other model that the data cannot tell from it.
    bool is_poor;             // Even the best model misses the points.
    struct interval exponent; // The slope on log-log axes.
    struct interval base;     // For GROWTH_EXPONENTIAL: the factor for each step of 1 in n.
    double log_factor, shape; // The curve; see growth_value.
};

// Sizes are at least 1, and rise.
struct growth_fit growth_fit(const struct growth_point *points, size_t count);
double growth_value(const struct growth_fit *fit, double size); // On the fitted curve; NAN for GROWTH_NONE.
const char *growth_name(enum growth_model model);               // "n log n"; NULL for GROWTH_NONE.
