// report.h: what other commands share with the report.
#pragma once
#include "base/error.h"

#include <stdio.h>

// Fails if -o would put a report over a program or a profile. `program` may be NULL.
MUST_CHECK bool report_check_output(const char *path, const char *program, const char *const *profiles,
                                    size_t count, struct error *err);

// The summary with which `hprof run` ends. The files name their own program. Leaves it to the caller to say
// how to get the full report.
MUST_CHECK bool report_print_summary(const char *const *paths, size_t count, FILE *out, struct error *err);
