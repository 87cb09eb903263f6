// spin.h: a lock for a few instructions, which may be held while signals are open. Signal-safe.
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef _Atomic uint32_t spin_t; // The number of the holder's ledger, or 0.

// Set once a lock has stayed taken for seconds. Nothing more is recorded then.
extern atomic_bool spin_is_stuck;
// Points to libc's own word for whether the process has only ever had one thread. Locks are then not needed.
extern const char *spin_is_alone;

bool spin_wait(spin_t *lock, uint32_t taker);

static inline bool spin_take(spin_t *lock, uint32_t taker)
{
    uint32_t nobody = 0;
    return *spin_is_alone ||
           atomic_compare_exchange_strong_explicit(lock, &nobody, taker, memory_order_acquire,
                                                   memory_order_relaxed) ||
           spin_wait(lock, taker);
}

static inline void spin_release(spin_t *lock)
{
    atomic_store_explicit(lock, 0, memory_order_release);
}
