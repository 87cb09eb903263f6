// repeat.h: runs a program a number of times, or until its profile is precise enough, into one file.
#pragma once
#include "analyzer/record/child.h"
#include "gmon/file.h"

struct repetition {
    size_t runs;         // With `until_points`, at most this many. 0 for a single plain run.
    double until_points; // Stop once `margin` gives no more than this; 0 for never.
    double seconds;      // With `until_points`, start no run that would end later than this.
    // Half the widest interval among the leading shares, in points.
    double (*margin)(struct gmon_file *file);
};

struct repeat_result {
    uint64_t run_id;            // Of the file saved; 0 if no run saved anything.
    struct child_end end;       // Of the last run.
    struct child_end last_kept; // Of the last run in the file.
};

// Saves as it goes. Stops early, saying why, when a run is interrupted, is killed or exits unlike the first.
// Fails if no run could be started, or the file could not be written.
MUST_CHECK bool repeat_record(struct supervisor *supervisor, char **command, const struct repetition *plan,
                              uint64_t timeout_ms, const char *path, struct repeat_result *out,
                              struct error *err);
