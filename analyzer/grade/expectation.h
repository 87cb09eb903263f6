// expectation.h: what `hprof check` is asked, parsed. Of profiles it knows only the names of metrics.
//
//     expectation = ["[" points "]"] formula comparison formula ["#" title]
//     formula     = numbers and measures, joined by + - * / and parentheses
#pragma once
#include "analyzer/util/memory.h"
#include "base/error.h"

enum { EXPECTATION_MOST_BYTES = 4096, EXPECTATION_MOST = 1000 };

enum measure_kind {
    MEASURE_CALLS,
    MEASURE_SELF,
    MEASURE_OWN,
    MEASURE_TOTAL,
    MEASURE_WHOLE,
    MEASURE_ELAPSED,
    MEASURE_THREADS,
    MEASURE_BUSY_THREADS,
    MEASURE_RESIDENT,
    MEASURE_SPEEDUP,
    MEASURE_LOCK_WAIT,
};

struct measure {
    enum measure_kind kind;
    char *function, *caller; // NULL where there is none.
    char *event;             // The metric's name; NULL for CPU time.
    bool of_baseline;
    bool as_share; // Of the metric's whole, from 0 to 1, instead of an amount.
};

enum step_kind { STEP_NUMBER, STEP_MEASURE, STEP_ADD, STEP_SUBTRACT, STEP_MULTIPLY, STEP_DIVIDE };

struct step {
    enum step_kind kind;
    long double number; // Holds any 64-bit count exactly.
    bool is_time;       // The number is in nanoseconds.
    struct measure measure;
};

enum unit { UNIT_NUMBER, UNIT_NS, UNIT_SHARE };

struct formula {
    char *text;               // Printable.
    ARRAY(struct step) steps; // In postfix order.
    enum unit unit;
    bool has_measure, needs_baseline;
};

enum comparison { IS_LESS, IS_AT_MOST, IS_EQUAL, IS_UNEQUAL, IS_AT_LEAST, IS_GREATER };

struct expectation {
    char *text, *title; // Printable. The title may be NULL.
    double points;
    struct formula left, right;
    enum comparison comparison;
};

typedef ARRAY(struct expectation) expectation_list;

// A mistake is reported as "ORIGIN:LINE:COLUMN: cause", then the line with a mark under the place. Blank
// lines and comments add nothing.
MUST_CHECK bool expectations_add(expectation_list *list, const char *origin, size_t line, const char *text,
                                 struct error *err);
// A file without any expectation is an error.
MUST_CHECK bool expectations_read(expectation_list *list, const char *path, struct error *err);
void expectations_free(expectation_list *list);

// Call formula_free whatever the result.
MUST_CHECK bool formula_parse(const char *origin, const char *text, struct formula *out, struct error *err);
void formula_free(struct formula *formula);
