// snapshot.h: asks running processes for their profile so far, as base/snapshot.h lays down.
#pragma once
#include "base/error.h"

#include <sys/types.h>

struct snapshot_request {
    pid_t pid;        // Its descendants are asked too.
    const char *path; // NULL to take no profile.
    bool stop, reset, start;
    bool may_interrupt; // Signal the processes that have no watcher, so that they start one.
};

MUST_CHECK bool snapshot_take(const struct snapshot_request *request, struct error *err);

struct gmon_file;

// Whether the process itself has a watcher to ask, or is an `hprof run` or is looked after by one.
bool snapshot_is_offered(pid_t pid);
// The same profile in memory, without source lines, for gmon_file_free.
MUST_CHECK bool snapshot_fetch(pid_t pid, struct gmon_file **out, struct error *err);
