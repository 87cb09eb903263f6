// A static program: libc's functions are reached by their private names.
#include "runtime/interpose/real.h"

#include <stdlib.h>

#define DECLARE_PRIVATE(name) __typeof__(name) __##name;
REAL_FUNCTIONS(DECLARE_PRIVATE)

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
