// A watcher has the rights that the program had when it was started, so it is replaced when those change.
#include "base/sys.h"
#include "runtime/control/watcher.h"
#include "runtime/core/guest.h"
#include "runtime/core/process.h"
#include "runtime/entry/interpose/real.h"

#include <errno.h>

static void suspend(void *unused)
{
    (void)unused;
    watcher_suspend();
}

static void resume(void *unused)
{
    (void)unused;
    watcher_resume();
}

static int raw_chroot(const char *path)
{
    long result = SYS(chroot, path);
    if (result != 0)
        errno = (int)-result;
    return result ? -1 : 0;
}

#define WITHOUT_WATCHER(name, parameters, call)   \
    WRAPPER int name parameters                   \
    {                                             \
        bool is_profiled = process_is_profiled(); \
        if (is_profiled)                          \
            guest_run(suspend, NULL);             \
        int result = call;                        \
        if (is_profiled)                          \
            guest_run(resume, NULL);              \
        return result;                            \
    }

WITHOUT_WATCHER(setuid, (uid_t user), real_functions()->setuid(user))
WITHOUT_WATCHER(setgid, (gid_t group), real_functions()->setgid(group))
WITHOUT_WATCHER(setreuid, (uid_t real, uid_t effective), real_functions()->setreuid(real, effective))
WITHOUT_WATCHER(setregid, (gid_t real, gid_t effective), real_functions()->setregid(real, effective))
WITHOUT_WATCHER(setresuid, (uid_t real, uid_t effective, uid_t saved),
                real_functions()->setresuid(real, effective, saved))
WITHOUT_WATCHER(setresgid, (gid_t real, gid_t effective, gid_t saved),
                real_functions()->setresgid(real, effective, saved))
WITHOUT_WATCHER(chroot, (const char *path), raw_chroot(path))
