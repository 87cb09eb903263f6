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
