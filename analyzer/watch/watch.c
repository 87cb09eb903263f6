#include "analyzer/watch/watch.h"
#include "analyzer/record/family.h"
#include "base/sys.h"

#include <errno.h>
#include <poll.h>
#include <sys/signalfd.h>

enum { CHECK_MS = 100 };

bool watch_open(struct watch *watch, const struct target *target, struct error *err)
{
    *watch = (struct watch){.target = target, .signals = -1};
    if (!target_check(target, err))
        return false;
    if (target->command && !supervisor_start(&watch->supervisor, target->command, err))
        return false;
    sigaddset(&watch->stops, SIGINT);
    sigaddset(&watch->stops, SIGQUIT);
    sigaddset(&watch->stops, SIGTERM);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) // Else under nohup.
        sigaddset(&watch->stops, SIGHUP);
    sigset_t held = target->command ? watch->supervisor.awaited : watch->stops;
    sigprocmask(SIG_BLOCK, &held, NULL);
    watch->signals = signalfd(-1, &held, SFD_CLOEXEC | SFD_NONBLOCK);
    if (watch->signals < 0) {
        error_set(err, "cannot wait for signals: %s; see ulimit -n", strerror(errno));
        watch_close(watch);
        return false;
    }
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    ARRAY_EACH (pid, target->pids)
        ARRAY_PUSH(watch->deaths, (int)SYS(pidfd_open, *pid, 0));
    return true;
}

bool watch_start(struct watch *watch, struct error *err)
{
    watch->is_over = false;
    watch->start_ns = watch->now_ns = watch->checked_ns = sys_clock_ns(CLOCK_MONOTONIC);
    if (!watch->target->command)
        return true;
    if (child_execute(&watch->supervisor, watch->target->command, &watch->child, err))
        return true;
    watch->child = 0;
    return false;
}

static bool any_task_is_alive(const struct target *target)
{
    ARRAY_EACH (pid, target->pids)
        if (proc_is_alive(*pid, true))
            return true;
    ARRAY_EACH (tid, target->tids)
        if (proc_is_alive(*tid, false))
            return true;
    return false;
}

// A command gets the signals, and ends or not as it would without hprof.
static void take_signals(struct watch *watch)
{
    struct child_end end = {.pid = watch->child};
    struct signalfd_siginfo info;
    if (!watch->child) {
        if (read(watch->signals, &info, sizeof info) == sizeof info &&
            sigismember(&watch->stops, (int)info.ssi_signo))
            watch->is_over = watch->was_interrupted = true;
    } else if (child_has_ended(&watch->supervisor, &end)) {
        watch->child = 0;
        watch->status = end.status;
        watch->resident_bytes = (uint64_t)end.usage.ru_maxrss * 1024;
        watch->is_over = true;
    }
    watch->was_interrupted |= end.interruption != 0;
}

bool watch_wait(struct watch *watch, const int *fds, size_t count, uint64_t until_ns)
{
    const struct target *target = watch->target;
    uint64_t end_ns = target->seconds > 0 ? watch->start_ns + (uint64_t)(target->seconds * 1e9) : UINT64_MAX;
    uint64_t check_ns = watch->checked_ns + CHECK_MS * NS_PER_MS, now_ns = sys_clock_ns(CLOCK_MONOTONIC);
    uint64_t pause_ns = MAX(MIN(MIN(until_ns, end_ns), check_ns), now_ns) - now_ns;

    size_t deaths = watch->deaths.count, total = 1 + deaths + count;
    AUTO_FREE struct pollfd *polled = xcalloc(total, sizeof *polled);
    for (size_t i = 0; i < total; i++)
        polled[i] = (struct pollfd){.fd = i == 0        ? watch->signals
                                          : i <= deaths ? watch->deaths.items[i - 1]
                                                        : fds[i - 1 - deaths],
                                    .events = POLLIN};
    ppoll(polled, total,
          &(struct timespec){(time_t)(pause_ns / NS_PER_SECOND), (long)(pause_ns % NS_PER_SECOND)}, NULL);
    watch->now_ns = sys_clock_ns(CLOCK_MONOTONIC);

    bool should_check = watch->now_ns >= check_ns;
    for (size_t i = 0; i < deaths; i++)
        if (polled[1 + i].revents) {
            close(watch->deaths.items[i]);
            watch->deaths.items[i] = -1;
            should_check = true;
        }
    if (polled[0].revents)
        take_signals(watch);
    if (should_check) {
        watch->checked_ns = watch->now_ns;
        watch->is_over |= target_has_tasks(target) && !any_task_is_alive(target);
    }
    watch->is_over |= watch->now_ns >= end_ns;
    return !watch->is_over;
}

void watch_stop(struct watch *watch)
{
    watch->is_over = true;
    if (!watch->child)
        return;
    family_end(watch->child);
    child_wait(&watch->supervisor, watch->child);
    watch->child = watch->status = 0;
}

void watch_close(struct watch *watch)
{
    watch_stop(watch);
    if (watch->target->command)
        supervisor_stop(&watch->supervisor);
    ARRAY_EACH (fd, watch->deaths)
        auto_close(fd);
    free(watch->deaths.items);
    auto_close(&watch->signals);
}

void watch_end_alike(int status)
{
    fflush(NULL);
    if (status)
        child_end_alike(status);
}
