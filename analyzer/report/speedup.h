// speedup.h: the formats of `hprof scale --threads`. The caller checks the stream for errors.
#pragma once
#include "analyzer/report/result/speedup.h"

void report_speedup_text(const struct speedup *speedup, bool all, FILE *out);
void report_speedup_json(const struct speedup *speedup, FILE *out);
void report_speedup_csv(const struct speedup *speedup, FILE *out);
void html_speedup(const struct speedup *speedup, FILE *out);
