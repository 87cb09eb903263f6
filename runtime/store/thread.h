// thread.h: what the store keeps for a thread while it lives. Signal-safe.
#pragma once
#include "runtime/core/guest.h"
#include "runtime/store/queue.h"
#include "runtime/store/record.h"
#include "runtime/store/regions.h"
#include "runtime/unwind/stack.h"

// What the watcher last knew of a thread.
struct waits {
    bool is_known;
    uint32_t node; // Where it was blocked, or 0.
    uint64_t seen_ns, running_ns, queued_ns, turns;
    int64_t owed_ns; // Blocked time that no stack has been charged with.
    struct stack_bounds bounds;
};

enum { HELD_LOCK_LIMIT = 8 };

// The locks that sources/locks/intercept.c has seen a thread ask for. Its signal handler and the watcher read
// them.
struct thread_locks {
    volatile uintptr_t wanted; // 0 unless it is waiting for one.
    volatile uintptr_t held[HELD_LOCK_LIMIT];
    volatile size_t held_count;
    volatile uintptr_t *slot; // Where other threads see `wanted`; NULL until it first asks.
};

struct thread {
    // Set before it is listed.
    int tid;
    bool adopted;              // It began behind our back, so nothing will say when it ends.
    struct sampling *sampling; // See control/threads.h. NULL if it is not sampled.
    struct thread_start {
        void (*routine)(void);
        void *argument;
        int hidden_signal; // The one that its creator is sampled with, or 0.
    } start;

    // Written by the thread itself.
    atomic_bool ended; // It may still run a little, so it is freed only once the kernel has forgotten it.
    uint64_t seen_ns;  // When it was last known to live.
    struct guest_thread guest;
    struct arc_chain arcs;
    struct counter_set *counters; // See blocks.h. May be NULL.
    struct stack_bounds bounds;
    struct regions regions;
    struct thread_locks locks;

    // Guarded by the store's lock.
    _Atomic(struct thread *) next;
    uint64_t start_cpu_ns;
    struct record record; // But for its tally.
    struct waits waits;

    struct queue queue;
};

// Both need the store's lock. `cpu_ns` is the thread's CPU time, or 0 if that cannot be read.
void thread_update_record(struct thread *thread, uint64_t cpu_ns);
void thread_restart_times(struct thread *thread, uint64_t cpu_ns, uint64_t now_ns);
