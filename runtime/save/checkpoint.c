#include "runtime/save/checkpoint.h"
#include "base/pages.h"
#include "base/sys.h"
#include "runtime/clock/weight.h"
#include "runtime/cpu.h"
#include "runtime/process.h"
#include "runtime/save/save.h"

#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum { FIRST_PAUSE_NS = 50000000, BRIEF_NS = 10000000, STACK_SIZE = 128 << 10, THREAD_AREA_SIZE = 8192 };
enum { WATCHER_NONE = 0, WATCHER_REFUSED = -1, WATCHER_STARTING = -2 };

static atomic_bool expected;
static atomic_long watcher; // Or its process id.
static char *watcher_stack;
static _Atomic uint64_t due_ns; // Without a watcher.

// The first pauses are short, so that a program that is killed early has a profile too.
static uint64_t next_pause_ns(uint64_t now_ns)
{
    uint64_t age_ns = less_or_zero(now_ns, process.start_ns);
    return smaller(age_ns > FIRST_PAUSE_NS ? age_ns : FIRST_PAUSE_NS,
                   process.settings.checkpoint_ms * NS_PER_MS);
}

static void let_go_of_files(void)
{
    struct rlimit limit = {0, 0};
    if (SYS(close_range, 0, ~0U, 0) != 0 && SYS(prlimit64, 0, RLIMIT_NOFILE, 0, &limit) == 0)
        for (uint64_t fd = smaller(limit.rlim_cur, UINT16_MAX); fd--;)
            SYS(close, fd);
    if (process.path.data && *process.path.data == '/')
        SYS(chdir, "/");
}

// It has no thread-local variables, not even errno.
static void watch(void *unused)
{
    (void)unused;
    let_go_of_files();
    SYS(prctl, PR_SET_NAME, "hprof-watcher");
    long death = SYS(pidfd_open, process.pid, 0);
    uint64_t saved_cpu_ns = 0, own_cpu_ns = 0;
    for (;;) {
        uint64_t pause_ns = next_pause_ns(sys_clock_ns(CLOCK_MONOTONIC));
        struct timespec pause = {(time_t)(pause_ns / NS_PER_SECOND), (long)(pause_ns % NS_PER_SECOND)};
        struct pollfd parent = {.fd = (int)death, .events = POLLIN};
        if (SYS(ppoll, &parent, 1, &pause, 0, 0) > 0 || SYS(getppid) != process.pid || watcher != SYS(getpid))
            return;
        uint64_t cpu_ns = process_cpu_ns();
        if (cpu_ns != saved_cpu_ns)
            save_checkpoint(true);
        saved_cpu_ns = cpu_ns;
        uint64_t spent_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) - own_cpu_ns;
        own_cpu_ns += spent_ns;
        process.watcher_ns += spent_ns;
    }
}

void checkpoint_start(void)
{
    long none = WATCHER_NONE;
    if (!expected || !atomic_compare_exchange_strong(&watcher, &none, WATCHER_STARTING))
        return;
    long pid = -1;
    watcher_stack = watcher_stack ? watcher_stack : pages_get(STACK_SIZE + THREAD_AREA_SIZE);
    if (watcher_stack) {
        char *top = watcher_stack + STACK_SIZE;
        pid =
            cpu_clone(CLONE_VM | CLONE_SETTLS | CLONE_UNTRACED, top, top + THREAD_AREA_SIZE / 2, watch, NULL);
    }
    watcher = pid > 0 ? pid : WATCHER_REFUSED;
}

void checkpoint_stop(void)
{
    expected = false;
    long pid = watcher;
    if (pid <= 0)
        return;
    // After a change of user it may be out of reach. It then ends by itself, and keeps its stack.
    if (SYS(kill, pid, SIGKILL) == 0)
        SYS(wait4, pid, 0, __WCLONE, 0);
    else
        watcher_stack = NULL;
    watcher = WATCHER_NONE;
}

void checkpoint_expect(void)
{
    expected = process.settings.checkpoint_ms;
}

bool checkpoint_is_expected(void)
{
    return expected;
}

void checkpoint_tick(uint64_t now_ns)
{
    if (!expected || watcher > 0 || now_ns < process.start_ns + BRIEF_NS)
        return;
    checkpoint_start();
    if (watcher == WATCHER_REFUSED && now_ns >= due_ns) {
        due_ns = now_ns + next_pause_ns(now_ns);
        save_checkpoint(false);
    }
}

void checkpoint_after_fork(void)
{
    watcher = WATCHER_NONE;
    due_ns = 0;
    checkpoint_expect();
}
