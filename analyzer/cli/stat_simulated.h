// stat_simulated.h: the counts of `hprof stat --simulate`, which are the totals of a simulated profile.
#pragma once
#include "analyzer/stat/measure.h"

// As stat_measure.
MUST_CHECK bool stat_simulate(const struct stat_request *request, struct stat_result *result,
                              struct error *err);
