// finish.h: finds the files that a run wrote, and adds what only its parent can know.
#pragma once
#include "analyzer/record/child.h"
#include "analyzer/util/memory.h"
#include "base/error.h"
#include "gmon/file.h"

struct run_files {
    ARRAY(char *) paths; // The run's own path, if it was written, and then those of ranks in order.
};

// Files of other runs are never among them.
struct run_files run_files_find(const char *path, uint64_t run_id);
void run_files_free(struct run_files *files);

struct gmon_outcome finish_outcome(const struct child_end *end);

struct locator;

struct finishing {
    uint64_t run_id;
    struct gmon_outcome outcome; // Goes into the file that has that process, and the run's own in any case.
    uint64_t timeout_ms;         // Not 0 if the run was ended for lasting this long.
    const char *run_path;
    struct locator *locator; // NULL to add no locations and deflate nothing.
};

// Replaces the file in one step; after a failure it is as the program left it. Processes that outlive the
// program can go on adding to it. Sets *is_rank if an MPI or Slurm rank wrote it.
MUST_CHECK bool finish_file(const char *path, const struct finishing *finishing, bool *is_rank,
                            struct error *err);
