// Only for dynamic programs, where daemon's parent leaves by libc's own _exit.
#include "runtime/entry/interpose/real.h"
#include "runtime/entry/lifetime.h"

WRAPPER int daemon(int keep_folder, int keep_descriptors)
{
    __typeof__(daemon) *real = (__typeof__(daemon) *)dlsym(RTLD_NEXT, "daemon");
    process_end(GMON_EXITED, 0, NULL);
    int result = real(keep_folder, keep_descriptors);
    process_lives_on();
    return result;
}
