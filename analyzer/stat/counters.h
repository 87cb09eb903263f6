// counters.h: a target's perf_event counters, for one run.
#pragma once
#include "analyzer/stat/result.h"
#include "analyzer/watch/ring.h"
#include "analyzer/watch/target.h"

// NULL if the event can be counted for hprof's own children, and otherwise why not.
const char *counters_try(const struct event *event, bool *is_user_only);

struct counters;

// Counts the result's events, and notes in each whether it was refused. A command's counters start when it
// is executed; others at once. With `per_thread`, rows are added to the result's threads.
struct counters *counters_open(const struct target *target, bool per_thread, struct stat_result *result);
// Whether `per_thread` could be honoured.
bool counters_know_threads(const struct counters *counters);
// Call several times a second, and whenever one of the descriptors can be read.
void counters_tend(struct counters *counters);
// In place of the last counters_tend, when a command has ended.
void counters_finish(struct counters *counters);
const id_list *counters_fds(const struct counters *counters);
// Sets the readings of the events that were not refused, in `tally` and in the result's threads.
void counters_read(struct counters *counters, struct tally *tally);
void counters_close(struct counters *counters);
