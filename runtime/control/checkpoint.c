#include "runtime/control/checkpoint.h"
#include "base/pages.h"
#include "base/snapshot.h"
#include "base/sys.h"
#include "runtime/control/control.h"
#include "runtime/control/requests.h"
#include "runtime/core/cpu.h"
#include "runtime/core/process.h"
#include "runtime/core/weight.h"
#include "runtime/save/save.h"
#include "runtime/sources/wall/waits.h"

#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum { FIRST_PAUSE_NS = 50000000, BRIEF_NS = 10000000, LONGEST_PAUSE_NS = 2000000000 };
enum { STACK_SIZE = 128 << 10 };
enum { WATCHER_NONE = 0, WATCHER_REFUSED = -1, WATCHER_STARTING = -2 };

static atomic_bool expected, summoned;
static atomic_long watcher; // Or its process id.
static char *watcher_stack;
static size_t thread_area_size = 4096; // On each side of the thread pointer.
static _Atomic uint64_t due_ns;        // Without a watcher.

// The first pauses are short, so that a program that is killed early has a profile too.
static uint64_t next_pause_ns(uint64_t now_ns)
{
    uint64_t age_ns = less_or_zero(now_ns, process.start_ns);
    return smaller(3 * age_ns > FIRST_PAUSE_NS ? 3 * age_ns : FIRST_PAUSE_NS,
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

// When the watcher next does what. UINT64_MAX is never.
struct agenda {
    uint64_t save_ns, look_ns;
    uint64_t saved_cpu_ns, own_cpu_ns;
};

// A timeline grows without bound, and each save writes all of it.
static void save_if_changed(struct agenda *agenda)
{
    enum { TIMELINE_SHARE = 50 };
    uint64_t cpu_ns = process_cpu_ns(), before_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    if (cpu_ns != agenda->saved_cpu_ns || process.settings.wall)
        save_checkpoint(true);
    agenda->saved_cpu_ns = cpu_ns;
    uint64_t now_ns = sys_clock_ns(CLOCK_MONOTONIC);
    agenda->save_ns = now_ns + next_pause_ns(now_ns);
    if (process.settings.timeline)
        agenda->save_ns += TIMELINE_SHARE * (sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns);
}

// False if another task is saving.
static bool do_what_is_due(struct agenda *agenda, long requests)
{
    if (!save_try_lock())
        return false;
    if (expected) {
        control_end_delay_if_due();
        uint64_t now_ns = sys_clock_ns(CLOCK_MONOTONIC);
        if (now_ns >= agenda->look_ns)
            agenda->look_ns = now_ns + waits_look();
        if (now_ns >= agenda->save_ns)
            save_if_changed(agenda);
        if (requests >= 0)
            requests_serve(requests);
    }
    uint64_t spent_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) - agenda->own_cpu_ns;
    agenda->own_cpu_ns += spent_ns;
    process.watcher_ns += spent_ns;
    save_unlock();
    return expected;
}

// Its thread-local variables are blank, and unless it unwinds it has no room for them, not even for errno.
static void watch(void *unused)
{
    (void)unused;
    let_go_of_files();
    SYS(prctl, PR_SET_NAME, SNAPSHOT_WATCHER_NAME);
    struct pollfd events[] = {{.fd = (int)SYS(pidfd_open, process.pid, 0), .events = POLLIN},
                              {.fd = (int)requests_open(), .events = POLLIN}};
    uint64_t now_ns = sys_clock_ns(CLOCK_MONOTONIC);
    struct agenda agenda = {.save_ns =
                                process.settings.checkpoint_ms ? now_ns + next_pause_ns(now_ns) : UINT64_MAX,
                            .look_ns = process.settings.wall ? now_ns : UINT64_MAX};
    if (process.settings.wall)
        waits_begin();
    for (bool is_free = true;; is_free = do_what_is_due(&agenda, events[1].revents ? events[1].fd : -1)) {
        uint64_t next_ns = smaller(smaller(agenda.save_ns, agenda.look_ns), control_delay_end_ns() - 1);
        uint64_t pause_ns =
            is_free ? smaller(less_or_zero(next_ns, sys_clock_ns(CLOCK_MONOTONIC)), LONGEST_PAUSE_NS)
                    : BRIEF_NS;
        struct timespec pause = {(time_t)(pause_ns / NS_PER_SECOND), (long)(pause_ns % NS_PER_SECOND)};
        SYS(ppoll, events, is_free ? 2 : 1, &pause, 0, 0);
        if (events[0].revents || SYS(getppid) != process.pid ||
            (watcher != SYS(getpid) && watcher != WATCHER_STARTING))
            return;
    }
}

void checkpoint_start(void)
{
    long none = WATCHER_NONE;
    if (!expected || !atomic_compare_exchange_strong(&watcher, &none, WATCHER_STARTING))
        return;
    long pid = -1;
    watcher_stack = watcher_stack ? watcher_stack : pages_get(STACK_SIZE + 2 * thread_area_size);
    if (watcher_stack) {
        char *top = watcher_stack + STACK_SIZE;
        void **area = (void **)(top + thread_area_size);
        area[0] = area[2] = area; // Where code for x86-64 finds the pointer itself.
        pid = cpu_clone(CLONE_VM | CLONE_SETTLS | CLONE_UNTRACED, top, area, watch, NULL);
    }
    watcher = pid > 0 ? pid : WATCHER_REFUSED;
    if (process.settings.wall)
        waits_admit(pid);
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

void checkpoint_prepare(void)
{
    if (process.settings.wall)
        thread_area_size += (waits_thread_area_size() / 4096 + 1) * 4096;
    checkpoint_expect();
}

void checkpoint_expect(void)
{
    expected = process.settings.checkpoint_ms || checkpoint_watcher_is_urgent();
}

bool checkpoint_watcher_is_urgent(void)
{
    return process.settings.wall || process.settings.paused || control_delay_end_ns() || summoned;
}

void checkpoint_summon(void)
{
    summoned = expected = true;
    checkpoint_start();
}

void checkpoint_tick(uint64_t now_ns)
{
    if (!expected || watcher > 0 || now_ns < process.start_ns + BRIEF_NS)
        return;
    checkpoint_start();
    if (watcher == WATCHER_REFUSED && process.settings.checkpoint_ms && now_ns >= due_ns && save_try_lock()) {
        due_ns = now_ns + next_pause_ns(now_ns);
        if (expected)
            save_checkpoint(false);
        save_unlock();
    }
}

void checkpoint_after_fork(void)
{
    watcher = WATCHER_NONE;
    due_ns = 0;
    summoned = false;
    checkpoint_expect();
}
