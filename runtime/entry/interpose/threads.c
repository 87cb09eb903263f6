// New threads get their clocks before they run any of the program.
#include "runtime/entry/interpose/real.h"
#include "runtime/entry/lifetime.h"
#include "runtime/entry/signals/signals.h"
#include "runtime/sources/blocks/blocks.h"

#include <errno.h>

static void reap(void *unused)
{
    (void)unused;
    threads_reap_if_due();
}

static struct thread *prepare(void (*routine)(void), void *argument)
{
    if (!process_is_profiled() || guest_is_inside())
        return NULL;
    blocks_expect_threads(this_thread ? &this_thread->counters : NULL);
    if (threads_need_reaping())
        guest_run(reap, NULL);
    struct thread *thread = threads_new();
    if (thread)
        thread->start = (struct thread_start){routine, argument, signals_of_this_thread()};
    return thread;
}

static void *begin_posix_thread(void *prepared)
{
    struct thread *thread = prepared;
    void *(*routine)(void *) = (void *(*)(void *))thread->start.routine, *argument = thread->start.argument;
    thread_begin(thread);
    return routine(argument);
}

static int begin_c11_thread(void *prepared)
{
    struct thread *thread = prepared;
    thrd_start_t routine = (thrd_start_t)thread->start.routine;
    void *argument = thread->start.argument;
    thread_begin(thread);
    return routine(argument);
}

// Where memory is short, the thread gets ours back and another try.
WRAPPER int pthread_create(pthread_t *id, const pthread_attr_t *attributes, void *(*routine)(void *),
                           void *argument)
{
    struct thread *thread = prepare((void (*)(void))routine, argument);
    int error =
        thread ? real_functions()->pthread_create(id, attributes, begin_posix_thread, thread) : EAGAIN;
    if (thread && error)
        threads_discard(thread);
    return error == EAGAIN ? real_functions()->pthread_create(id, attributes, routine, argument) : error;
}

WRAPPER int thrd_create(thrd_t *id, thrd_start_t routine, void *argument)
{
    struct thread *thread = prepare((void (*)(void))routine, argument);
    if (thread && real_functions()->thrd_create(id, begin_c11_thread, thread) == thrd_success)
        return thrd_success;
    if (thread)
        threads_discard(thread);
    return real_functions()->thrd_create(id, routine, argument);
}
