// report.h: what other commands share with the report.
#pragma once
#include "analyzer/profile/profile.h"

#include <stdio.h>

struct destination;

// Fills in the request's program and paths, which point into `words`.
MUST_CHECK bool report_read_operands(const char *const *words, size_t count, struct profile_request *request,
                                     struct error *err);
// Fails if -o would put a report over a program or a profile. `program` may be NULL.
MUST_CHECK bool report_check_output(const char *path, const char *program, const char *const *profiles,
                                    size_t count, struct error *err);

// Puts the profile's warnings on standard error, unless a text report is about to show them.
void report_warn(const struct profile *profile, const struct destination *destination);

// The summary with which `hprof run` ends. The files name their own program. Leaves it to the caller to say
// how to get the full report.
MUST_CHECK bool report_print_summary(const char *const *paths, size_t count, FILE *out, struct error *err);
