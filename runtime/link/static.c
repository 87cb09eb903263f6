// A static program: libc's functions are reached by their private names.
#include "runtime/interpose/real.h"

#include <errno.h>
#include <stdlib.h>

// Before glibc 2.34, three of them have no private name of the usual form.
#define __pthread_create __pthread_create_2_1
#define __pthread_sigmask set_thread_mask
#define __thrd_create create_c11_thread
__typeof__(sigprocmask) __sigprocmask;

#define DECLARE_PRIVATE(name) __typeof__(name) __##name;
REAL_FUNCTIONS(DECLARE_PRIVATE)

int set_thread_mask(int how, const sigset_t *set, sigset_t *old)
{
    int saved = errno, error = __sigprocmask(how, set, old) == 0 ? 0 : errno;
    errno = saved;
    return error;
}

int create_c11_thread(thrd_t *id, thrd_start_t routine, void *argument)
{
    const pthread_attr_t *c11_mark = (const pthread_attr_t *)-1; // As glibc's own thrd_create passes.
    int error = __pthread_create(id, c11_mark, (void *(*)(void *))(void (*)(void))routine, argument);
    return !error ? thrd_success : error == ENOMEM ? thrd_nomem : thrd_error;
}

const struct real_functions *real_functions(void)
{
#define PRIVATE_NAME(name) .name = __##name,
    static const struct real_functions real = {REAL_FUNCTIONS(PRIVATE_NAME)};
    return &real;
}

static bool exiting;

static void note_exit(void)
{
    exiting = true;
}

// Registered after the start file's _mcleanup, and so run before it.
__attribute__((constructor)) static void await_exit(void)
{
    atexit(note_exit);
}

bool real_caller_is_exit(const void *return_address)
{
    (void)return_address;
    return exiting;
}
