// report.h: the summary with which `hprof run` ends.
#pragma once
#include "base/error.h"

#include <stdio.h>

// The files name their own program. Leaves it to the caller to say how to get the full report.
MUST_CHECK bool report_print_summary(const char *const *paths, size_t count, FILE *out, struct error *err);
