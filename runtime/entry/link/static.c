// A static program: libc's functions are reached by their private names.
#include "runtime/entry/interpose/real.h"
#include "runtime/sources/rewrite/rewrite.h"

#include <errno.h>
#include <stdlib.h>

// Before glibc 2.34, three of them have no private name of the usual form.
#define __pthread_create create_thread
#define __pthread_sigmask set_thread_mask
#define __thrd_create create_c11_thread
__typeof__(sigprocmask) __sigprocmask;

#define DECLARE_PRIVATE(name) __typeof__(name) __##name;
REAL_FUNCTIONS(DECLARE_PRIVATE)

// There they are also missing altogether, unless the program is linked with -pthread. The two functions with
// libc's names are private to the runtime.
__attribute__((weak)) __typeof__(pthread_create) __pthread_create_2_1;
__attribute__((weak)) __typeof__(pthread_key_create) __pthread_key_create;
__attribute__((weak)) __typeof__(pthread_setspecific) __pthread_setspecific;
__attribute__((weak)) __typeof__(pthread_setcanceltype) __pthread_setcanceltype;

// Instead of interpose/cancel.c: a program that has the function may call it.
__attribute__((constructor)) static void expect_cancellation(void)
{
    if (__pthread_setcanceltype)
        rewrite_undo();
}

int pthread_key_create(pthread_key_t *key, void (*destructor)(void *))
{
    return __pthread_key_create ? __pthread_key_create(key, destructor) : ENOSYS;
}

int pthread_setspecific(pthread_key_t key, const void *value)
{
    return __pthread_setspecific ? __pthread_setspecific(key, value) : ENOSYS;
}

int create_thread(pthread_t *id, const pthread_attr_t *attributes, void *(*routine)(void *), void *argument)
{
    return __pthread_create_2_1 ? __pthread_create_2_1(id, attributes, routine, argument) : ENOSYS;
}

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

bool real_libc_is_glibc(void)
{
    return true;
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
