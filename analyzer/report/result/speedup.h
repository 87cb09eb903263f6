// speedup.h: the result of `hprof scale --threads`.
#pragma once
#include "analyzer/parallel/speedup.h"
#include "analyzer/report/result/result.h"

// Without `all`, only the largest count's losses are itemised, and long names are shortened.
struct result result_of_speedup(const struct speedup *speedup, bool all);
const char *speedup_unit(const struct speedup *speedup); // "thread" or "rank"
const char *loss_cause_title(enum loss_cause cause);
// The counts for which the law's predictions are shown; 0 after the last.
double speedup_predicted_threads(const struct speedup *speedup, int index);
// Whether the serial fraction rests on runs whose threads often waited for a CPU.
bool speedup_fit_lacked_cpus(const struct speedup *speedup);
