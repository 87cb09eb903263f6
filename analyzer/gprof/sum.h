// sum.h: -s, which adds profiles up into one file.
#pragma once
#include "analyzer/gprof/table.h"

#define GPROF_SUM_PATH "gmon.sum"

// Writes a linked table (graph.h) as a classic file for the table's module.
MUST_CHECK bool gprof_save_sum(const struct gprof_table *table, struct error *err);
