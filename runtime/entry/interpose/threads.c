// New threads get their clocks before they run any of the program.
#include "runtime/core/guest.h"
#include "runtime/core/process.h"
#include "runtime/entry/interpose/real.h"
#include "runtime/store/store.h"

static void reap(void *unused)
{
    (void)unused;
    store_reap();
}

static struct thread *prepare(void (*routine)(void), void *argument)
{
    if (!process_is_profiled() || guest_is_inside())
        return NULL;
    if (threads_need_reaping())
        guest_run(reap, NULL);
    struct thread *thread = thread_new();
    if (thread) {
        thread->routine = routine;
        thread->argument = argument;
        thread->blocks_signal = this_thread && this_thread->blocks_signal;
    }
    return thread;
}

static void *begin_posix_thread(void *prepared)
{
    struct thread *thread = prepared;
    void *(*routine)(void *) = (void *(*)(void *))thread->routine, *argument = thread->argument;
    thread_begin(thread);
    return routine(argument);
}

static int begin_c11_thread(void *prepared)
{
    struct thread *thread = prepared;
    thrd_start_t routine = (thrd_start_t)thread->routine;
    void *argument = thread->argument;
    thread_begin(thread);
    return routine(argument);
}

WRAPPER int pthread_create(pthread_t *id, const pthread_attr_t *attributes, void *(*routine)(void *),
                           void *argument)
{
    struct thread *thread = prepare((void (*)(void))routine, argument);
    if (!thread)
        return real_functions()->pthread_create(id, attributes, routine, argument);
    int error = real_functions()->pthread_create(id, attributes, begin_posix_thread, thread);
    if (error)
        thread_discard(thread);
    return error;
}

WRAPPER int thrd_create(thrd_t *id, thrd_start_t routine, void *argument)
{
    struct thread *thread = prepare((void (*)(void))routine, argument);
    if (!thread)
        return real_functions()->thrd_create(id, routine, argument);
    int result = real_functions()->thrd_create(id, begin_c11_thread, thread);
    if (result != thrd_success)
        thread_discard(thread);
    return result;
}
