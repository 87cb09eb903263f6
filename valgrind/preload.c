// preload.c: the little that `hprof run --simulate` puts into a program. It keeps no data, so that it takes
// no room in the simulated caches. All of it runs on ordinary threads.
#include "valgrind/preload.h"

#include <dlfcn.h>
#include <stdint.h>
#include <sys/gmon.h>

typedef int main_function(int argc, char **argv, char **environment);
typedef int start_function(main_function *main, int argc, char **argv, void *init, void *fini,
                           void *loader_fini, void *stack_end);

start_function __libc_start_main;
void moncontrol(int on);
void hprof_flush_cache(const volatile char *unused);

// The loader reads the environment, so that decides what is still in the first cache. This evicts it all. The
// analyzer knows the function by name, and leaves its events out.
__attribute__((noinline)) void hprof_flush_cache(const volatile char *unused)
{
    enum { SHORTEST_LINE = 16 };
    for (int i = 0; i < PRELOAD_LEAST_GAP; i += SHORTEST_LINE)
        (void)unused[i];
}

// The environment and the arguments lie at the top of the stack, so their length decides where every local
// variable is, and which others it evicts. This moves the stack down to a round address before the program's
// constructors and main run.
int __libc_start_main(main_function *main, int argc, char **argv, void *init, void *fini, void *loader_fini,
                      void *stack_end)
{
    start_function *next = (start_function *)dlsym(RTLD_NEXT, "__libc_start_main");
    uintptr_t unused = (uintptr_t)__builtin_frame_address(0) - PRELOAD_LEAST_GAP;
    volatile char gap[PRELOAD_LEAST_GAP + unused % PRELOAD_STACK_ALIGNMENT];
    gap[0] = 0;
    hprof_flush_cache(gap);
    return next(main, argc, argv, init, fini, loader_fini, stack_end) + gap[0];
}

// A program linked with -pg would start glibc's sampler with these. Its SIGPROF would add work at random, and
// can end Valgrind. Never started, glibc's mcount counts nothing, and no gmon.out is written.

void __monstartup(unsigned long low, unsigned long high)
{
    (void)low;
    (void)high;
}

void monstartup(unsigned long low, unsigned long high) __attribute__((alias("__monstartup"), nothrow, leaf));

void moncontrol(int on)
{
    (void)on;
}

void _mcleanup(void)
{
}
