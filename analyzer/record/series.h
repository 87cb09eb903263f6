// series.h: several runs, one after another and with the same standard input, gathered in memory. Each run
// saves into a private folder, so none has to read or rewrite what the earlier ones left.
#pragma once
#include "analyzer/record/child.h"
#include "analyzer/record/replay.h"
#include "gmon/file.h"

struct series {
    struct supervisor *supervisor;
    char *folder;
    struct replay replay;
    uint64_t timeout_ms; // For each run; 0 for none.
    uint64_t bytes;      // Of all the runs' files.
    uint64_t start_ns, next_progress_ns;
};

struct series_run {
    struct gmon_file *file; // The caller's; NULL if the run saved nothing. It holds all ranks.
    struct child_end end;
};

// The runtime and its options are already in the environment.
MUST_CHECK bool series_open(struct series *series, struct supervisor *supervisor, uint64_t timeout_ms,
                            struct error *err);
void series_close(struct series *series);
MUST_CHECK bool series_run(struct series *series, char **command, struct series_run *out, struct error *err);
// Takes over the run's file. *sum starts as NULL.
void series_add(struct gmon_file **sum, struct series_run *run);

double series_seconds(const struct series *series); // Since it was opened.
bool series_is_full(const struct series *series);   // More runs could pass the reader's limits.
// A line on standard error, if that is a terminal and none was printed lately.
PRINTF_LIKE(2, 3) void series_progress(struct series *series, const char *format, ...);
