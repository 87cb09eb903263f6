// thread.h: the runtime's state for each thread, and the list of them. Signal-safe, unless marked.
#pragma once
#include "base/buffer.h"
#include "compiler_rt/arcs.h"
#include "runtime/control/regions.h"
#include "runtime/sources/clock/clocks.h"
#include "runtime/sources/wall/waits.h"
#include "runtime/store/queue.h"
#include "runtime/store/record.h"
#include "runtime/unwind/walk.h"

// Untouched pages cost nothing. The program's own handlers can end up on the signal stack.
enum { SIGNAL_STACK_SIZE = 256 << 10, PRIVATE_STACK_SIZE = 64 << 10 };

struct thread {
    char signal_stack[SIGNAL_STACK_SIZE];          // For as long as the program gives the thread none.
    char private_stack[PRIVATE_STACK_SIZE - 2048]; // Its top shares a page with the fields below.

    _Atomic(struct thread *) next;
    int tid;
    bool adopted;      // It began behind our back, so nothing will say when it ends.
    atomic_bool ended; // It may still run a little, so it is freed only once the kernel has forgotten it.
    void (*routine)(void);
    void *argument;

    struct arc_chain arcs;
    struct buffer closing; // Inside dlclose: the places of what may go. Guarded by the store's lock.
    struct record record;  // Guarded by the store's lock, but for its tally.

    struct clocks clocks;
    uint64_t start_cpu_ns, seen_cpu_ns, seen_ns;
    uint64_t own_since_ns;     // The CPU time at which the runtime's present work began, or 0.
    uint64_t unweighed_own_ns; // Own time that the clocks will take for the program's.
    struct weight skipped[2];  // Of the timer and of the event.
    uint64_t walk_cost_ns;     // A slow average.

    bool blocks_signal; // As the program sees it.
    bool holds_signal;  // It is really blocked, with one of the program's own pending.

    struct stack_bounds bounds;
    struct waits waits;
    struct regions regions;
    struct fold stack;
    struct queue queue;
    struct event_rings events;
};

extern THREAD_LOCAL struct thread *this_thread;

// Not signal-safe. Begins the calling thread, which had used `cpu_ns` when the runtime started.
void threads_start(uint64_t cpu_ns);
// For pthread_create: `thread_new` in the creator, and `thread_begin` or `thread_discard` after it.
struct thread *thread_new(void);
void thread_begin(struct thread *thread);
void thread_discard(struct thread *thread);

// Whether enough threads have come for a look through all of them to be worth its cost.
bool threads_need_reaping(void);

// These need the store's lock.
struct thread *threads_first(void);
// Frees the threads that are gone, if `take_over` accepts them.
void threads_reap(bool (*take_over)(struct thread *));
// Brings the record's times up to date.
void thread_update_record(struct thread *thread);
void thread_restart_times(struct thread *thread);
// Only the calling thread lives on, with nothing measured yet.
void threads_after_fork(bool free_others);

void thread_begin_own_time(struct thread *thread);
void thread_end_own_time(struct thread *thread);
