#include "analyzer/observe/observer.h"
#include "analyzer/observe/chores.h"
#include "analyzer/util/proc.h"
#include "base/snapshot.h"
#include "base/sys.h"
#include "gmon/write.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>

// Searches grow rarer as a run grows longer, and take at most 1 part in so many of a CPU.
enum {
    SHORTEST_SEARCH_PAUSE_NS = 10000000,
    LONGEST_SEARCH_PAUSE_NS = 250000000,
    AGE_SHARE = 2,
    COST_SHARE = 100
};
enum { MOST_SUBJECTS = 512, THREAD_STACK_SIZE = 512 << 10 };

struct ward {
    struct subject subject;
    uint64_t save_ns, alert_ns;      // UINT64_MAX is never.
    uint64_t tried_ns, tried_cpu_ns; // When a save was last tried, and the process's CPU time then.
    bool is_due;
};

struct observer {
    pthread_t thread;
    int child, stop, requests;
    char *run_text;
    struct run_identity run;
    uint64_t start_ns, search_ns;
    ARRAY(struct ward) wards;
    int answers[SNAPSHOT_FDS];
};

// The few parts of a store that say what is due.
struct glance {
    struct store store;
    struct process process;
};

static bool glance_at(const struct subject *subject, struct glance *out)
{
    bool is_read = subject_read(subject, (void *)subject->store, &out->store, sizeof out->store) &&
                   subject_read(subject, out->store.process, &out->process, sizeof out->process);
    out->store.process = &out->process;
    return is_read;
}

static bool has_own_watcher(const struct glance *glance)
{
    return glance->store.watcher;
}

static void adopt(struct observer *observer, int pid)
{
    ARRAY_EACH (ward, observer->wards)
        if (ward->subject.pid == pid)
            return;
    struct ward ward = {0};
    struct glance glance;
    if (observer->wards.count == MOST_SUBJECTS || !subject_open(pid, &ward.subject))
        return;
    if (!glance_at(&ward.subject, &glance) || glance.process.run_id != observer->run.id) {
        subject_close(&ward.subject);
        return;
    }
    ward.save_ns = store_next_checkpoint_ns(&glance.store, glance.process.start_ns, 0);
    ward.alert_ns = glance.store.delay_end_ns ?: UINT64_MAX;
    ARRAY_PUSH(observer->wards, ward);
}

static void drop_gone(struct observer *observer)
{
    size_t kept = 0;
    char byte;
    ARRAY_EACH (ward, observer->wards)
        if (subject_read(&ward->subject, (void *)ward->subject.store, &byte, 1))
            observer->wards.items[kept++] = *ward;
        else
            subject_close(&ward->subject);
    observer->wards.count = kept;
}

// Orphans that are known already stay in sight, with their children.
static void search(struct observer *observer)
{
    uint64_t before_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    drop_gone(observer);
    AUTO_IDS family = {0};
    ARRAY_PUSH(family, observer->child);
    ARRAY_EACH (ward, observer->wards)
        if (ward->subject.pid != observer->child)
            ARRAY_PUSH(family, ward->subject.pid);
    proc_add_descendants(&family);
    ARRAY_EACH (pid, family)
        adopt(observer, *pid);
    uint64_t now_ns = sys_clock_ns(CLOCK_MONOTONIC),
             cost_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
    uint64_t pause_ns =
        MAX(SHORTEST_SEARCH_PAUSE_NS + (now_ns - observer->start_ns) / AGE_SHARE, cost_ns * COST_SHARE);
    observer->search_ns = now_ns + MIN(pause_ns, LONGEST_SEARCH_PAUSE_NS);
}

// One that has not run since a save that succeeded has nothing new, and is told that its checkpoint is fresh.
static bool needs_saving(struct ward *ward, uint64_t now_ns)
{
    struct glance glance;
    bool is_there = glance_at(&ward->subject, &glance);
    ward->save_ns =
        is_there ? store_next_checkpoint_ns(&glance.store, now_ns, glance.store.saved.cost_ns) : UINT64_MAX;
    if (!is_there || glance.store.has_ended || has_own_watcher(&glance))
        return false;
    uint64_t cpu_ns = sys_clock_ns(sys_process_clock(ward->subject.pid));
    bool is_unchanged = cpu_ns == ward->tried_cpu_ns && glance.store.saved.last_ns >= ward->tried_ns;
    ward->tried_ns = now_ns;
    ward->tried_cpu_ns = cpu_ns;
    if (is_unchanged)
        subject_write(&ward->subject, IN_STORE(&ward->subject, saved.last_ns), &now_ns, sizeof now_ns);
    return !is_unchanged;
}

// Chores run in a child, so that nothing in a program's memory can harm hprof. Returns true there.
static bool fork_for_chores(void)
{
    pid_t pid = fork();
    if (pid > 0)
        waitpid(pid, NULL, 0);
    else if (pid == 0)
        prctl(PR_SET_NAME, "hprof-saver");
    return pid == 0;
}

static void do_what_is_due(struct observer *observer)
{
    uint64_t now_ns = sys_clock_ns(CLOCK_MONOTONIC);
    bool any = false;
    ARRAY_EACH (ward, observer->wards) {
        if (now_ns >= ward->alert_ns) {
            subject_alert(&ward->subject);
            ward->alert_ns = UINT64_MAX;
        }
        any |= ward->is_due = now_ns >= ward->save_ns && needs_saving(ward, now_ns);
    }
    if (any && fork_for_chores()) {
        ARRAY_EACH (ward, observer->wards)
            if (ward->is_due)
                chore_save(&ward->subject, &observer->run);
        _exit(0);
    }
}

static _Noreturn void write_answer(const struct observer *observer, unsigned request, int fd)
{
    struct buffer answer = {0};
    gmon_put_header(&answer, observer->run.id);
    bool is_whole = true;
    ARRAY_EACH (ward, observer->wards)
        if (ward->is_due)
            is_whole &=
                chore_serve(&ward->subject, request, &answer) || !proc_is_alive(ward->subject.pid, true);
    size_t size = is_whole && !answer.failed ? answer.size : GMON_HEADER_SIZE;
    _exit(write(fd, answer.data, size) != (ssize_t)size && ftruncate(fd, GMON_HEADER_SIZE));
}

// Returns the place for the request's answer, now free.
static int *release_answer(struct observer *observer, unsigned request)
{
    int *answer = &observer->answers[snapshot_answer_fd(request) - SNAPSHOT_FIRST_FD];
    auto_close(answer);
    *answer = -1;
    return answer;
}

// The answer is empty if the request concerns none of the wards.
static void serve(struct observer *observer, unsigned request, int head)
{
    search(observer);
    AUTO_IDS family = {0};
    ARRAY_PUSH(family, head);
    proc_add_descendants(&family);
    bool any = false;
    ARRAY_EACH (ward, observer->wards) {
        struct glance glance;
        any |= ward->is_due = id_list_has(&family, ward->subject.pid) && glance_at(&ward->subject, &glance) &&
                              !has_own_watcher(&glance);
        ward->tried_cpu_ns = 0;
    }
    AUTO_FREE char *name = xasprintf(SNAPSHOT_ANSWER_PREFIX "%u", request);
    int *answer = release_answer(observer, request);
    *answer = memfd_create(name, MFD_CLOEXEC);
    if (any && *answer >= 0 && fork_for_chores())
        write_answer(observer, request, *answer);
    fchmod(*answer, S_IRUSR);
}

// A signal that was sent to hprof itself is for the main thread to pass on.
static void take_requests(struct observer *observer)
{
    for (struct signalfd_siginfo info; read(observer->requests, &info, sizeof info) == sizeof info;) {
        unsigned request = (unsigned)info.ssi_int;
        if (info.ssi_code != SNAPSHOT_CODE)
            SYS(tgkill, getpid(), getpid(), SNAPSHOT_SIGNAL);
        else if (request & SNAPSHOT_RELEASE)
            release_answer(observer, request);
        else
            serve(observer, request, info.ssi_errno);
    }
}

static void *observe(void *argument)
{
    struct observer *observer = argument;
    prctl(PR_SET_NAME, SNAPSHOT_WATCHER_NAME);
    struct pollfd events[] = {{.fd = observer->stop, .events = POLLIN},
                              {.fd = observer->requests, .events = POLLIN}};
    for (;;) {
        uint64_t next_ns = observer->search_ns;
        ARRAY_EACH (ward, observer->wards)
            next_ns = MIN(next_ns, MIN(ward->save_ns, ward->alert_ns));
        ppoll(events, ARRAY_SIZE(events),
              &(struct timespec){0, (long)less_or_zero(next_ns, sys_clock_ns(CLOCK_MONOTONIC))}, NULL);
        if (events[0].revents)
            return NULL;
        if (events[1].revents)
            take_requests(observer);
        if (sys_clock_ns(CLOCK_MONOTONIC) >= observer->search_ns)
            search(observer);
        do_what_is_due(observer);
    }
}

static void observer_free(struct observer *observer)
{
    ARRAY_EACH (ward, observer->wards)
        subject_close(&ward->subject);
    for (size_t i = 0; i < SNAPSHOT_FDS; i++)
        auto_close(&observer->answers[i]);
    auto_close(&observer->stop);
    auto_close(&observer->requests);
    free(observer->wards.items);
    free(observer->run_text);
    free(observer);
}

// It blocks every signal, so that the main thread gets them as before.
static bool start_thread(struct observer *observer)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, THREAD_STACK_SIZE);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool is_started = pthread_create(&observer->thread, &small, observe, observer) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&small);
    return is_started;
}

void observer_announce(void)
{
    subject_announce();
}

struct observer *observer_start(int child)
{
    sigset_t requests;
    sigemptyset(&requests);
    sigaddset(&requests, SNAPSHOT_SIGNAL);
    uint64_t now_ns = sys_clock_ns(CLOCK_MONOTONIC);
    struct observer *observer = xmalloc(sizeof *observer);
    *observer = (struct observer){.child = child,
                                  .stop = eventfd(0, EFD_CLOEXEC),
                                  .requests = signalfd(-1, &requests, SFD_CLOEXEC | SFD_NONBLOCK),
                                  .run_text = xstrdup(getenv(RUN_VARIABLE) ?: ""),
                                  .start_ns = now_ns,
                                  .search_ns = now_ns + SHORTEST_SEARCH_PAUSE_NS,
                                  .answers = {[0 ... SNAPSHOT_FDS - 1] = -1}};
    if (observer->stop >= 0 && run_identity_parse(observer->run_text, &observer->run) &&
        start_thread(observer))
        return observer;
    observer_free(observer);
    return NULL;
}

void observer_stop(struct observer *observer)
{
    if (!observer)
        return;
    eventfd_write(observer->stop, 1);
    pthread_join(observer->thread, NULL);
    observer_free(observer);
}
