// arcs.h: exact call counts, in one table per thread. Knows nothing of sampling or files.
// Signal-safe, and uses general registers only: it runs between a function's entry and its arguments' use.
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))
// The other models may call malloc at a thread's first access.
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

struct arc {
    uintptr_t hook; // Where the hook returned to, in the callee.
    uintptr_t site; // The callee's return address.
    uint64_t count;
    uintptr_t function; // Only from -finstrument-functions.
};

// A signal handler may count while a hook is half done, so a full table is never moved or freed: a larger
// one is put in front of it.
struct arc_table;
struct slot_copy;

// A thread's tables. Other threads may read them.
struct arc_chain {
    _Atomic(struct arc_table *) newest;
    _Atomic(struct slot_copy *) slots; // See slots.h.
};

extern atomic_bool arcs_enabled;
extern _Atomic uint64_t arcs_lost; // Calls that found no memory.

// Whoever links this defines these two. The calling thread's chain, or NULL if there is no memory for one:
struct arc_chain *arcs_chain_of_this_thread(void);
// Called each time that an arc's count in a table reaches a multiple of 256:
void arcs_notice(uintptr_t site, uintptr_t hook, uintptr_t function, uint64_t count);

// __cyg_profile_func_enter, unless the program has its own.
void arcs_own_enter(void *function, void *site);

void arcs_count(uintptr_t site, uintptr_t hook, uintptr_t function);
// What the hooks call when the arc is not in the newest table.
void arcs_miss(uintptr_t site, uintptr_t hook, uintptr_t function);

// Between these, calls on this thread are not counted: they are the profiler's, even if they reach the
// program's own malloc or memcpy. They nest.
struct arc_table *arcs_suspend(void);
void arcs_resume(struct arc_table *suspended);
bool arcs_suspended(void);

// Visits each arc with the count that it has gained since it was last taken. One taker at a time.
// Without `visit` the gains are dropped.
void arcs_take(struct arc_chain *chain, void (*visit)(void *context, const struct arc *gain), void *context);
// Only once the thread is gone.
void arcs_free(struct arc_chain *chain);
