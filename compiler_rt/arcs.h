// arcs.h: exact call counts, in one table per thread. Knows nothing of sampling, modules or files.
// Runs in hooks, between a function's entry and its arguments' use: signal-safe, general registers only.
#pragma once
#include "compiler_rt/tables.h"

#define EXPORT __attribute__((visibility("default")))
// The other models may call malloc at a thread's first access.
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

extern struct arcs_shared arcs_shared;

// Whoever links this defines these four, which run in hooks too.
// The calling thread's chain, or NULL if there is no memory for one:
struct arc_chain *arcs_chain_of_this_thread(void);
// The names of a call that this thread is making:
struct arc_names arcs_name(uintptr_t site, uintptr_t hook, uintptr_t function);
// Called when an arc is added to a table and, where calls can be rewritten, at each multiple of 256 calls:
void arcs_notice(uintptr_t site, uintptr_t hook, uintptr_t function, uint64_t count);
// Called for each call in the state ARCS_ASK. Returns whether to count it:
bool arcs_ask(void);

// __cyg_profile_func_enter, unless the program has its own.
void arcs_own_enter(void *function, void *site);

void arcs_count(uintptr_t site, uintptr_t hook, uintptr_t function);
// What the hooks call when the arc is not in the newest table, or the state is ARCS_ASK.
void arcs_miss(uintptr_t site, uintptr_t hook, uintptr_t function);

// Sets the state and the keys that follow it. Callers that race must each call again until the state that
// they want no longer changes.
void arcs_set_state(enum arcs_state state);

// Between these, calls on this thread are not counted in its tables: they are the profiler's, even if they
// reach the program's own malloc. They nest.
struct arc_table *arcs_suspend(void);
void arcs_resume(struct arc_table *suspended);
bool arcs_suspended(void);
