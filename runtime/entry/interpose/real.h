// real.h: the functions that this folder stands in for. Each way of linking has its own way to find them.
#pragma once
#include "compiler_rt/arcs.h"
#include "runtime/core/process.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <threads.h>
#include <unistd.h>

// Weak, since a program may have a function or a variable of the same name.
#define WRAPPER EXPORT __attribute__((weak))

// What atexit and at_quick_exit call. glibc passes these handlers the status too.
int __cxa_atexit(void (*handler)(void *, int status), void *argument, void *module);
int __cxa_at_quick_exit(void (*handler)(void *, int status), void *module);

// clang-format off
#define REAL_FUNCTIONS(EACH) \
    EACH(pthread_create) \
    EACH(thrd_create) \
    EACH(sigaction) \
    EACH(pthread_sigmask) \
    EACH(sigsuspend) \
    EACH(execve) \
    EACH(execvpe) \
    EACH(posix_spawn) \
    EACH(posix_spawnp) \
    EACH(dlclose) \
    EACH(setuid) \
    EACH(setgid) \
    EACH(setreuid) \
    EACH(setregid) \
    EACH(setresuid) \
    EACH(setresgid) \
    EACH(pthread_setcanceltype)
// clang-format on

#define REAL_MEMBER(name) __typeof__(name) *name;
struct real_functions {
    REAL_FUNCTIONS(REAL_MEMBER)
};

// Signal-safe from the second call on.
const struct real_functions *real_functions(void);

// Only dynamic programs have these.
struct real_loader_functions {
    __typeof__(dlopen) *dlopen;
    __typeof__(dlmopen) *dlmopen;
};
const struct real_loader_functions *real_loader_functions(void);

bool real_libc_is_glibc(void);
// Whether a call to _mcleanup is the one that glibc's start file leaves with atexit.
bool real_caller_is_exit(const void *return_address);

// MemorySanitizer does not see the runtime write, and would take what it wrote for uninitialised. It
// starts before the runtime has, and calls these wrappers while it cannot yet be told anything.
static inline void real_mark_initialized(const void *bytes, size_t size)
{
    __attribute__((weak)) EXPORT void __msan_unpoison(const volatile void *address, size_t length);
    if (__msan_unpoison && process.started)
        __msan_unpoison(bytes, size);
}
