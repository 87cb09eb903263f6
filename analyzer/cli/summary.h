// summary.h: the short report with which a recording ends.
#pragma once
#include "base/error.h"

#include <stdio.h>

// The files name their own program. Leaves it to the caller to say how to get the full report.
MUST_CHECK bool summary_print(const char *const *paths, size_t count, FILE *out, struct error *err);
