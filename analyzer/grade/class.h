// class.h: many submissions side by side. Profiles are read one at a time, and only these figures are kept.
#pragma once
#include "analyzer/grade/check.h"
#include "analyzer/util/statistics.h"

enum { CLASS_TOP_FUNCTIONS = 5 };

struct class_function {
    char *name, *label;
    // With the libraries that it called, as in the flat profile: in the table's metric, and in CPU time.
    double percent, amount, ns;
};

// Figures are per run, and text is printable.
struct class_row {
    char *path;
    enum submission_state state;
    char *problem;     // NULL if the state is OK.
    const char *doubt; // About its comparison with the baseline, or NULL. Static.
    char *compiler;    // Or NULL.
    size_t runs;       // 0 for a row without figures. Then they are all NAN, and `top` is empty.
    struct interval cpu_ns, elapsed_ns; // NAN for a classic file.
    struct interval speedup;            // NAN without a baseline.
    struct interval amount;             // In the table's metric.
    struct interval ratio;              // That over the baseline's; NAN without one.
    enum metric_source source;
    double calls;                     // Of the user's functions; NAN if none was counted.
    ARRAY(struct class_function) top; // The costliest first.
    struct reading *columns;          // One for each of the request's.
    struct check check;               // Empty if the request has no expectations.
};

struct class_request {
    const char *const *paths;
    size_t path_count;
    const struct submission *baseline; // NULL, or one that is usable.
    struct submission_rules rules;
    expectation_list expectations;
    ARRAY(struct formula) columns;
};

struct class_table {
    const struct class_request *request; // Borrowed.
    struct metric metric;                // The description of the rules' event, or of CPU time.
    ARRAY(struct class_row) rows;        // In the order of the paths.
};

struct class_table class_table_create(const struct class_request *request);
void class_table_free(struct class_table *table);
