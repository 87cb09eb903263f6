// threads.h: the memory and the clocks of each thread, from its start to its reaping. Signal-safe; call with
// signals blocked, unless marked.
#pragma once
#include "runtime/sources/clock/clocks.h"
#include "runtime/store/live.h"

// A signal frame can take 12 KB, and Go takes over a thread's signal stack for handlers that need 32.
enum { SIGNAL_STACK_SIZE = 44 << 10, PRIVATE_STACK_SIZE = 36 << 10 };

// What it takes to sample a thread. Only that thread touches it while it lives.
struct sampling {
    char signal_stack[SIGNAL_STACK_SIZE]; // For as long as the program gives the thread none.
    char private_stack[PRIVATE_STACK_SIZE];
    struct clocks clocks;
    unsigned signal_changes;
    uint64_t former_signals;  // A bit for each that it has left.
    struct weight skipped[2]; // Of the timer and of the event.
    uint64_t walk_cost_ns;    // A slow average.
    struct fold stack;
    struct event_rings events;
};

// The calling thread's, or NULL.
static inline struct sampling *this_sampling(void)
{
    return this_thread ? this_thread->sampling : NULL;
}

// These two need no blocked signals. Where address space is short, the thread gets no `sampling`, and its
// calls are still counted. NULL if there is no memory at all.
struct thread *threads_new(void);
void threads_discard(struct thread *thread);

// Makes it the calling thread's, which had used `cpu_ns` when its profile began. Its clocks are not started.
void threads_enlist(struct thread *thread, uint64_t cpu_ns);
// Once the clocks have been started, or will not be.
void threads_begin_measuring(struct thread *thread);
void threads_end_measuring(struct thread *thread);

// Whether enough threads have come for a look through all of them to be worth its cost.
bool threads_need_reaping(void);
// Needs the store's lock. Takes over the records of threads that are gone, and frees them.
void threads_reap(void);
void threads_reap_if_due(void); // Takes the lock itself, if it is free.
// Empties the store. Returns the calling thread's struct, to be enlisted again, or NULL if it had none.
struct thread *threads_after_fork(void);
