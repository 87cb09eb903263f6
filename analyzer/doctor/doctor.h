// doctor.h: what this machine allows a profiler, how a program was built, and how to improve either.
#pragma once
#include "analyzer/util/memory.h"
#include "base/error.h"

enum finding_level {
    FINDING_OK,
    FINDING_NOTE,    // Profiles are right, but could say more.
    FINDING_PROBLEM, // Something that most users expect will be missing.
};

// Text is printable.
struct finding {
    const char *topic, *item; // "machine" or "program"; a word that scripts can rely on.
    enum finding_level level;
    char *text;
    char *remedy; // What to type, or NULL.
};

struct diagnosis {
    const char *topic; // Of the findings to come.
    ARRAY(struct finding) findings;
    char *program; // NULL until one is examined.
};

void doctor_examine_machine(struct diagnosis *diagnosis);
// A name without a slash that is no file here is looked for in PATH.
MUST_CHECK bool doctor_examine_program(struct diagnosis *diagnosis, const char *name, struct error *err);

// `remedy` may be NULL.
PRINTF_LIKE(5, 6)
void diagnosis_add(struct diagnosis *diagnosis, const char *item, enum finding_level level,
                   const char *remedy, const char *format, ...);
void diagnosis_free(struct diagnosis *diagnosis);
