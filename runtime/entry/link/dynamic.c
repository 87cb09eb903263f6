// A dynamic program: libc's functions come from the loader.
#include "runtime/core/modules.h"
#include "runtime/entry/interpose/real.h"

// clang links a sanitizer's wrappers into the executable, where ours would hide them.
#define DECLARE_SANITIZED(name) __attribute__((weak)) EXPORT __typeof__(name) __interceptor_##name;
REAL_FUNCTIONS(DECLARE_SANITIZED)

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

bool real_caller_is_exit(const void *return_address)
{
    struct place libc;
    return modules_find_lasting((uintptr_t)return_address, &libc) && libc.module != MODULE_EXECUTABLE &&
           place_holds(&libc, (uintptr_t)__cxa_at_quick_exit);
}
