// lock.h: a lock that never blocks for good. Signal-safe. Hold it only while signals are blocked.
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct lock {
    atomic_int holder; // A thread id, or 0.
};

bool lock_try(struct lock *lock, int tid);
// Gives up after `patience_ms`, and at once if the caller is the holder.
bool lock_take(struct lock *lock, unsigned patience_ms);
void lock_release(struct lock *lock);
bool lock_is_mine(const struct lock *lock);

// Pauses between two attempts at anything. `since_ns` starts as 0. False once patience has run out.
bool wait_a_little(uint64_t *since_ns, unsigned patience_ms);
