// lock.h: a lock that never blocks for good. Signal-safe. Hold it only while signals are blocked.
#pragma once
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct lock {
    atomic_int holder;       // A thread id; 0 or FUTEX_OWNER_DIED if it is free.
    struct robust_list link; // See lock_release_at_death.
};

static inline bool lock_is_free(const struct lock *lock)
{
    return !(lock->holder & FUTEX_TID_MASK);
}

bool lock_try(struct lock *lock, int tid);
// Gives up after `patience_ms`, and at once if the caller is the holder.
bool lock_take(struct lock *lock, unsigned patience_ms);
void lock_release(struct lock *lock);
bool lock_is_mine(const struct lock *lock);
// Has the kernel free these two locks if the calling task dies holding them. Not for the program's threads,
// whose list of such locks is libc's. `head` must last as long as the task.
void lock_release_at_death(struct robust_list_head *head, struct lock *first, struct lock *second);

// Pauses between two attempts at anything. `since_ns` starts as 0. False once patience has run out.
bool wait_a_little(uint64_t *since_ns, unsigned patience_ms);
