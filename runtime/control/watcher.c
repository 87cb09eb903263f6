#include "runtime/control/watcher.h"
#include "base/pages.h"
#include "base/snapshot.h"
#include "base/sys.h"
#include "runtime/control/control.h"
#include "runtime/control/requests.h"
#include "runtime/control/rights.h"
#include "runtime/core/cpu.h"
#include "runtime/core/procfs.h"
#include "runtime/save/save.h"
#include "runtime/sources/wall/waits.h"
#include "runtime/store/live.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum {
    BRIEF_NS = 10000000,
    RIGHTS_PAUSE_NS = 50000000,
    RESTART_PAUSE_NS = 100000000,
    EXIT_PATIENCE_MS = 1000
};
// The go-between's stack is the bottom of the watcher's. The thread pointer lies in a blank area above.
enum { STACK_SIZE = 128 << 10, GO_BETWEEN_STACK_SIZE = 4096, THREAD_AREA_SIZE = 8192 };

// The kernel keeps store.watcher up to date. The rest is guarded by the `saving` lock, or atomic.
static atomic_bool is_summoned, is_refused;
static atomic_int suspensions;
static char *stack;
static long unreaped_child;
static uint64_t started_ns;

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
    uint64_t save_ns, look_ns, check_ns;
    uint64_t saved_cpu_ns, own_cpu_ns;
};

static void save_if_changed(struct agenda *agenda)
{
    uint64_t cpu_ns = store_process_cpu_ns(&store), before_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    if (cpu_ns != agenda->saved_cpu_ns || process.settings.wall)
        save_checkpoint(SAVER_WATCHER);
    agenda->saved_cpu_ns = cpu_ns;
    agenda->save_ns = store_next_checkpoint_ns(&store, sys_clock_ns(CLOCK_MONOTONIC),
                                               sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns);
}

// False if another task is saving.
static bool do_what_is_due(struct agenda *agenda, long requests)
{
    if (!save_lock(false))
        return false;
    if (!store.has_ended) {
        control_catch_up();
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
    return !store.has_ended;
}

static bool may_go_on(struct agenda *agenda)
{
    uint64_t now_ns = sys_clock_ns(CLOCK_MONOTONIC);
    if (now_ns < agenda->check_ns)
        return true;
    agenda->check_ns = now_ns + RIGHTS_PAUSE_NS;
    enum rights rights = rights_compare(process.pid);
    if (rights == RIGHTS_FILTERED)
        is_refused = true;
    return rights == RIGHTS_SAME;
}

// It has no thread-local variables.
static void watch(void *unused)
{
    (void)unused;
    struct robust_list_head locks;
    lock_release_at_death(&locks, &store.saving, &store.lock);
    let_go_of_files();
    struct procfs_path watched = procfs_path(process.pid, 0, "task");
    SYS(openat, AT_FDCWD, watched.text,
        O_PATH); // As descriptor 0, by which hprof snapshot knows whose it is.
    struct pollfd events[] = {{.fd = (int)SYS(pidfd_open, process.pid, 0), .events = POLLIN},
                              {.fd = (int)requests_open(), .events = POLLIN}};
    SYS(prctl, PR_SET_NAME, SNAPSHOT_WATCHER_NAME);
    uint64_t now_ns = sys_clock_ns(CLOCK_MONOTONIC);
    struct agenda agenda = {.save_ns = store_next_checkpoint_ns(&store, now_ns, 0),
                            .look_ns = process.settings.wall ? now_ns : UINT64_MAX};
    if (process.settings.wall)
        waits_begin();
    for (bool is_free = true;; is_free = do_what_is_due(&agenda, events[1].revents ? events[1].fd : -1)) {
        uint64_t next_ns = smaller(smaller(agenda.save_ns, agenda.look_ns), store.delay_end_ns - 1);
        uint64_t pause_ns = less_or_zero(smaller(next_ns, agenda.check_ns), sys_clock_ns(CLOCK_MONOTONIC));
        struct timespec pause = {0, is_free ? (long)pause_ns : BRIEF_NS};
        SYS(ppoll, events, is_free ? 2 : 1, &pause, 0, 0);
        if (events[0].revents || !may_go_on(&agenda))
            return;
    }
}

static void clone_watcher(void *unused)
{
    (void)unused;
    void **area = (void **)(stack + STACK_SIZE + THREAD_AREA_SIZE / 2);
    area[0] = area[2] = area; // Where code for x86-64 finds the pointer itself.
    cpu_clone(CLONE_VM | CLONE_SETTLS | CLONE_UNTRACED | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID,
              stack + STACK_SIZE, area, watch, NULL, &store.watcher);
}

static bool links_to(const char *path, const char *expected)
{
    char target[48] = "";
    return SYS(readlinkat, AT_FDCWD, path, target, sizeof target - 1) > 0 && strcmp(target, expected) == 0;
}

// /proc must know the program by its own number. And after unshare, the next child would be the first process
// of a new pid namespace, which ends with it.
static bool shares_pid_namespace(void)
{
    char own[48] = "", children[sizeof own] = "";
    struct stat link;
    const char *for_children = "/proc/thread-self/ns/pid_for_children";
    struct procfs_path self = procfs_path(process.pid, 0, "");
    self.text[strlen(self.text) - 1] = 0;
    SYS(readlinkat, AT_FDCWD, "/proc/thread-self/ns/pid", own, sizeof own - 1);
    SYS(readlinkat, AT_FDCWD, for_children, children, sizeof children - 1);
    bool is_told = SYS(newfstatat, AT_FDCWD, for_children, &link, AT_SYMLINK_NOFOLLOW) == 0;
    return links_to("/proc/self", self.text + strlen("/proc/")) && (!is_told || strcmp(own, children) == 0);
}

// A go-between starts it and ends, so that it is nobody's child. But an orphan would come back to a program
// that adopts orphans, and as an ordinary child; there it is made directly, as one that wait passes over.
static void launch(void)
{
    int adopts_orphans = 0;
    SYS(prctl, PR_GET_CHILD_SUBREAPER, &adopts_orphans);
    if (adopts_orphans || process.pid == 1) {
        clone_watcher(NULL);
        unreaped_child = store.watcher;
        return;
    }
    long go_between = cpu_clone(CLONE_VM | CLONE_VFORK | CLONE_UNTRACED, stack + GO_BETWEEN_STACK_SIZE, NULL,
                                clone_watcher, NULL, NULL);
    if (go_between > 0)
        SYS(wait4, go_between, 0, __WCLONE, 0);
}

static void reap(void)
{
    if (unreaped_child)
        SYS(wait4, unreaped_child, 0, __WCLONE, 0);
    unreaped_child = 0;
}

static bool has_urgent_work(void)
{
    return process.settings.wall || is_summoned ||
           (!process.is_observed && (process.settings.paused || store.delay_end_ns));
}

static bool is_wanted(void)
{
    return !store.watcher && !store.has_ended && !is_refused && !suspensions && !process.is_under_valgrind &&
           (has_urgent_work() || (process.settings.checkpoint_ms && !process.is_observed));
}

void watcher_start(bool is_urgent)
{
    if (!is_wanted() || !(is_urgent || has_urgent_work()) || !save_lock(false))
        return;
    if (is_wanted()) {
        reap();
        started_ns = sys_clock_ns(CLOCK_MONOTONIC);
        stack = stack ?: pages_get(STACK_SIZE + THREAD_AREA_SIZE);
        if (stack && shares_pid_namespace())
            launch();
        is_refused = !store.watcher;
        if (process.settings.wall)
            waits_admit(store.watcher);
    }
    save_unlock();
}

// After a change of user behind libc's back it may be out of reach, and then soon ends by itself.
void watcher_stop(void)
{
    int pid = store.watcher;
    if (pid && SYS(kill, pid, SIGKILL) == 0)
        for (uint64_t since_ns = 0; store.watcher && wait_a_little(&since_ns, EXIT_PATIENCE_MS);)
            continue;
    if (!store.watcher)
        reap();
}

void watcher_summon(void)
{
    is_summoned = true;
    watcher_start(true);
}

void watcher_suspend(void)
{
    suspensions++;
    if (save_lock(true)) {
        watcher_stop();
        save_unlock();
    }
}

void watcher_resume(void)
{
    suspensions--;
    watcher_start(started_ns != 0);
}

void watcher_notice_orphaning(void)
{
    if (process.is_observed && SYS(getppid) != process.parent_pid)
        process.is_observed = false;
}

void watcher_tick(uint64_t now_ns)
{
    if (save_has_outlived_death(now_ns))
        store.has_ended = false;
    if (store.watcher || store.has_ended || now_ns < process.start_ns + BRIEF_NS)
        return;
    watcher_notice_orphaning();
    if (!started_ns || now_ns >= started_ns + RESTART_PAUSE_NS)
        watcher_start(true);
    if (!store.watcher && store_checkpoint_is_overdue(&store, now_ns) && save_lock(false)) {
        if (!store.has_ended)
            save_checkpoint(SAVER_SAMPLE);
        save_unlock();
    }
}

void watcher_after_fork(void)
{
    is_summoned = is_refused = false;
    suspensions = 0;
    unreaped_child = 0;
    started_ns = 0;
    watcher_start(false);
}
