// speedup.h: hprof scale --threads LIST -- PROGRAM {p}
#pragma once
#include "analyzer/cli/options.h"

// `sizes` are rising. There are none, one for all counts of threads, or one for each.
MUST_CHECK bool speedup_run(const struct arguments *arguments, const double *sizes, size_t size_count,
                            struct error *err);
