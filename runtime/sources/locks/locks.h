// locks.h: which lock a thread waits for, and which threads hold up others, under --wall. A mutex is known by
// the word that its waiters sleep on, and names its owner, so it is never intercepted. Other locks are; see
// intercept.h. Signal-safe.
#pragma once
#include "runtime/core/procfs.h"
#include "runtime/store/thread.h"

enum { MOST_LOCK_USES = 4 };

// The locks that a thread's present time counts for.
struct lock_uses {
    size_t count;
    struct {
        uint64_t use;     // From lock_use_make.
        uint32_t threads; // How many wait meanwhile.
    } items[MOST_LOCK_USES];
};

// For the thread itself, at a sample.
struct lock_uses locks_of_running(const struct thread *thread);
// For the watcher. `call` is the thread's file "syscall".
struct lock_uses locks_of_blocked(const struct thread *thread, const struct procfs_numbers *call);
