// save.h: puts all that has been measured so far into the profile. Signal-safe; call with signals blocked.
#pragma once
#include "gmon/format.h"

#include <stdbool.h>
#include <ucontext.h>

struct ending {
    enum gmon_ending kind;
    int code;
    const ucontext_t *where; // May be NULL.
    bool certain;            // No later save may begin.
};

void save_start(void);
void save_after_fork(void);
// Says on standard error what was lost, if anything.
void save_at_end(const struct ending *ending);
// Saves and carries on: to the `size` bytes of `path`, or with NULL to the run's file.
bool save_now(const char *path, size_t size);
// While it holds this, no other task begins a save, and so none stops the watcher.
bool save_try_lock(void);
void save_unlock(void);
// These two need that lock. `alone` is for a task whose descriptors are its own.
long save_to_descriptor(long fd); // Returns 0 or -errno.
void save_checkpoint(bool alone);
