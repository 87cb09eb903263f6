// A dynamic program: libc's functions come from the loader.
#include "runtime/core/cpu.h"
#include "runtime/core/modules.h"
#include "runtime/entry/interpose/real.h"

// clang links a sanitizer's wrappers into the executable, where ours would hide them.
#define DECLARE_SANITIZED(name) __attribute__((weak)) EXPORT __typeof__(name) __interceptor_##name;
REAL_FUNCTIONS(DECLARE_SANITIZED)
DECLARE_SANITIZED(dlopen)

__attribute__((weak)) EXPORT const char *gnu_get_libc_version(void);

static void *find_next(const char *name, void *sanitized)
{
    Dl_info its, ours;
    bool beside_us = sanitized && dladdr(sanitized, &its) && dladdr((void *)find_next, &ours) &&
                     its.dli_fbase == ours.dli_fbase;
    return beside_us ? sanitized : dlsym(RTLD_NEXT, name);
}

const struct real_functions *real_functions(void)
{
    static struct real_functions real;
    static atomic_bool found;
    if (!found) {
#define FIND_NEXT(name) real.name = (__typeof__(name) *)find_next(#name, (void *)__interceptor_##name);
        REAL_FUNCTIONS(FIND_NEXT)
        found = true;
    }
    return &real;
}

const struct real_loader_functions *real_loader_functions(void)
{
    static struct real_loader_functions real;
    static atomic_bool found;
    if (!found) {
        FIND_NEXT(dlopen)
        real.dlmopen = (__typeof__(dlmopen) *)dlsym(RTLD_NEXT, "dlmopen");
        found = true;
    }
    return &real;
}

bool real_libc_is_glibc(void)
{
    return gnu_get_libc_version;
}

// A sanitizer calls exit handlers through a pointer, from a function of its own.
bool real_caller_is_exit(const void *return_address)
{
    struct place caller;
    if (!modules_find_lasting(plain_address(return_address), &caller))
        return false;
    if (place_holds(&caller, (uintptr_t)__interceptor_pthread_create))
        return !cpu_call_target((const uint8_t *)plain_address(return_address));
    return caller.module != MODULE_EXECUTABLE && place_holds(&caller, (uintptr_t)__cxa_at_quick_exit);
}
