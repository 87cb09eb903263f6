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

// The environment and the arguments lie at the top of the stack, so their length decides where every local
// variable is, and which others it evicts. This moves the stack down to a round address before the program's
// constructors and main run.
int __libc_start_main(main_function *main, int argc, char **argv, void *init, void *fini, void *loader_fini,
                      void *stack_end)
{
    start_function *next = (start_function *)dlsym(RTLD_NEXT, "__libc_start_main");
    volatile char gap[(uintptr_t)__builtin_frame_address(0) % PRELOAD_STACK_ALIGNMENT + 1];
    gap[0] = 0;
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
