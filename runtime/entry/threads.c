// How the runtime meets a thread, and how it learns of its end.
#include "base/sys.h"
#include "runtime/control/sampler.h"
#include "runtime/entry/lifetime.h"
#include "runtime/entry/signals/signals.h"

#include <limits.h>
#include <pthread.h>

static pthread_key_t ending_key;
static bool has_ending_key;

// With signals blocked. Uses general registers only, since a hook may be what called.
static void meet(struct thread *thread, uint64_t cpu_ns, uint64_t *mask)
{
    threads_enlist(thread, cpu_ns);
    signals_begin_thread(thread->start.hidden_signal, mask);
    threads_begin_measuring(thread);
}

static void stop_measuring(void *thread)
{
    sampler_flush();
    threads_end_measuring(thread);
    signals_end_thread();
}

// The value counts the rounds of key destructors, so that this one acts in the last, after the program's.
static void end_thread(void *round)
{
    if ((uintptr_t)round < PTHREAD_DESTRUCTOR_ITERATIONS)
        pthread_setspecific(ending_key, (void *)((uintptr_t)round + 1));
    else if (process_is_profiled())
        guest_run(stop_measuring, this_thread);
}

static void await_ending(struct thread *thread)
{
    thread->adopted = !has_ending_key || pthread_setspecific(ending_key, (void *)1) != 0;
}

void thread_begin(struct thread *thread)
{
    uint64_t mask = guest_block_signals();
    struct arc_table *arcs = arcs_suspend();
    // A signal handler may have run first, and had the thread adopted.
    if (this_thread) {
        threads_discard(thread);
    } else {
        frame_t routine = modules_frame((uintptr_t)thread->start.routine);
        meet(thread, sys_clock_ns(CLOCK_THREAD_CPUTIME_ID), &mask);
        thread->record.start_routine = routine;
    }
    await_ending(this_thread);
    arcs_resume(arcs);
    guest_set_mask(mask);
}

void thread_begin_first(struct thread *thread, uint64_t cpu_ns, uint64_t *mask)
{
    static bool has_asked_for_key;
    if (thread)
        meet(thread, cpu_ns, mask);
    // After a fork the thread keeps what it had.
    if (has_asked_for_key)
        return;
    has_asked_for_key = true;
    has_ending_key = pthread_key_create(&ending_key, end_thread) == 0;
    if (thread)
        await_ending(thread);
}

struct arc_chain *arcs_chain_of_this_thread(void)
{
    if (!this_thread) {
        uint64_t mask = guest_block_signals();
        struct thread *thread = this_thread ? NULL : threads_new();
        if (thread) {
            thread->adopted = true;
            meet(thread, sys_clock_ns(CLOCK_THREAD_CPUTIME_ID), &mask);
        }
        guest_set_mask(mask);
    }
    return this_thread ? &this_thread->arcs : NULL;
}
