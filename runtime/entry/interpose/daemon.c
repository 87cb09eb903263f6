// Only for dynamic programs, where daemon's parent leaves by libc's own _exit.
#include "runtime/control/watcher.h"
#include "runtime/entry/interpose/real.h"
#include "runtime/entry/lifetime.h"

// A daemon is an orphan, and may go to sleep before its first sample.
static void look_after_itself(void *unused)
{
    (void)unused;
    process.is_observed = false;
    watcher_start(true);
}

WRAPPER int daemon(int keep_folder, int keep_descriptors)
{
    __typeof__(daemon) *real = (__typeof__(daemon) *)dlsym(RTLD_NEXT, "daemon");
    process_end(GMON_EXITED, 0, NULL);
    int result = real(keep_folder, keep_descriptors);
    process_lives_on();
    if (result == 0 && process_is_profiled())
        guest_run(look_after_itself, NULL);
    return result;
}
