#include "runtime/core/process.h"
#include "base/sys.h"

struct process process;

bool process_is_profiled(void)
{
    return process.started && SYS(getpid) == process.pid;
}

bool process_has_one_thread(void)
{
    __attribute__((weak)) extern char __libc_single_threaded; // Since glibc 2.32.
    return &__libc_single_threaded && __libc_single_threaded;
}
