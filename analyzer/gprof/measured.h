// measured.h: fills a table from hprof's model, so that gprof's layout shows measured times.
#pragma once
#include "analyzer/gprof/table.h"
#include "analyzer/profile/profile.h"

// `table` must be empty, and ends up linked (graph.h). It borrows the profile's strings. `classic` is the
// table of the program that ran, which adds what the model lacks: linkage, unused functions and the arcs
// of -c. It may be NULL.
void gprof_measure(struct gprof_table *table, const struct profile *profile,
                   const struct gprof_table *classic);
// Gives the symbols of a table by line the executions that `hprof instrument` counted.
void gprof_count_lines(struct gprof_table *table, const struct profile *profile);
