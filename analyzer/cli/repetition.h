// repetition.h: the options that say how often and how long a program runs.
#pragma once
#include "analyzer/cli/options.h"
#include "analyzer/record/repeat.h"

enum { MOST_REPEATS = 100000, MOST_SECONDS = 1000000 };

extern const struct option_spec repetition_options[]; // --repeat, --until and --max-time
extern const struct option_spec timeout_options[];

MUST_CHECK bool repetition_read(const struct arguments *arguments, struct repetition *out, struct error *err);
// 0 if there is none.
MUST_CHECK bool repetition_read_timeout(const struct arguments *arguments, uint64_t *ms, struct error *err);
