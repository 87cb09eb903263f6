// lifetime.h: the start and the end of a profiled process, and of each of its threads.
#pragma once
#include "runtime/control/threads.h"

#include <ucontext.h>

// Not signal-safe. Only the first call does anything.
void process_start(void);
// Code at this address has started the runtime, and may exit before the executable's destructors are set up.
void process_note_starter(uintptr_t address);

// The rest is signal-safe. These two save the profile, and take no more checkpoints. `where` may be NULL.
void process_end(enum gmon_ending ending, int code, const ucontext_t *where);
void process_die(int signal, const ucontext_t *where);
// The end did not come after all.
void process_lives_on(void);

// In a new thread, before any of the program runs there. Takes over `thread`, which threads_new made.
void thread_begin(struct thread *thread);
// The calling thread is the process's only one, and had used `cpu_ns` when its profile began. Call with
// signals blocked; `mask` is the one to come back to. `thread` may be NULL.
void thread_begin_first(struct thread *thread, uint64_t cpu_ns, uint64_t *mask);
