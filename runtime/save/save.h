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
// Gives way to any other save. `alone` is for a task whose descriptors are its own.
void save_checkpoint(bool alone);
