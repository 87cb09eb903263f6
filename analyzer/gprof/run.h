// run.h: everything that gprof does, from its options to its reports.
#pragma once
#include "analyzer/gprof/options.h"
#include "base/error.h"

// Warnings go to standard error.
MUST_CHECK bool gprof_run(const struct gprof_options *options, FILE *out, struct error *err);
