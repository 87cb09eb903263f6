// contention.h: the locks that threads waited for, where they waited, and where the holders were meanwhile.
// It borrows its profile.
#pragma once
#include "analyzer/profile/profile.h"

// A line of the user's code.
struct lock_site {
    const struct profile_function *function;
    const char *file; // NULL if unknown.
    uint32_t line;
    double ns;
};

typedef ARRAY(struct lock_site) lock_sites;

struct contended_lock {
    char *name;
    const char *kind; // "mutex", "read-write lock", ...
    double wait_ns;
    // Both by falling time, and both add up to `wait_ns`; but there are no holders if none was seen.
    lock_sites waiters, holders;
};

struct contention {
    ARRAY(struct contended_lock) locks; // By falling time.
    double wait_ns;
};

struct contention contention_create(const struct profile *profile);
void contention_free(struct contention *contention);
// The time that all threads waited for locks, asleep or spinning; or with a function, those under it.
struct cost contention_wait(const struct profile *profile, uint32_t function);
// What such a wait is a share of: the CPU time, plus the time asleep for locks. Other waits are left out, or
// an idle thread or a busy machine would hide contention.
double contention_whole_ns(const struct profile *profile);
