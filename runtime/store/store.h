// store.h: where the threads' counts and samples come together, by module and offset. Signal-safe.
// Everything here needs the lock, unless marked.
#pragma once
#include "runtime/core/lock.h"
#include "runtime/store/thread.h"
#include "runtime/store/tree.h"

struct store {
    struct lock lock;
    struct tree tree;
    struct buffer finished; // Of struct record.
    _Atomic uint64_t lost_samples;
    size_t moment_count;
};

extern struct store store;

uint32_t store_add_stack(const frame_t *frames, size_t depth);
void store_collect_samples(struct thread *thread);
// Addresses are resolved now, so this must come before any dlclose that concerns them.
void store_collect_arcs(struct thread *thread);
// Takes the lock itself, if it is free. Now and then takes over the records of threads that are gone, and
// frees the threads.
void store_reap(void);
// Drops all counts and samples, and begins each thread's times anew.
void store_forget(void);
// Needs no lock. Returns whether the parent's threads were in a state to be freed.
bool store_after_fork(void);
