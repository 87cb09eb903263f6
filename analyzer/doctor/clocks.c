// Each clock is run for a moment, because no setting tells what a container or a hypervisor will do.
#include "analyzer/doctor/clocks.h"
#include "base/event_open.h"
#include "base/sys.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>

// Whether the event writes a record soon on the present CPU.
static bool overflows(const volatile struct perf_event_mmap_page *ring)
{
    enum { PATIENCE_NS = 20 * NS_PER_MS, TURNS = 20000 };
    uint64_t before = ring->data_head, end_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) + PATIENCE_NS;
    while (ring->data_head == before && sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
        for (volatile int turn = 0; turn < TURNS; turn++)
            continue;
    return ring->data_head != before;
}

static const char *try_each_cpu(const struct perf_event_mmap_page *ring)
{
    cpu_set_t allowed, one;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return overflows(ring) ? NULL : event_dead_counter;
    int working = 0, silent = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE && !(working && silent) && silent < 4; cpu++) {
        CPU_ZERO(&one);
        CPU_SET(cpu, &one);
        if (CPU_ISSET(cpu, &allowed) && sched_setaffinity(0, sizeof one, &one) == 0)
            ++*(overflows(ring) ? &working : &silent);
    }
    sched_setaffinity(0, sizeof allowed, &allowed);
    return !silent ? NULL : working ? "the counter works on only some of the CPUs" : event_dead_counter;
}

// NULL if the event can sample in user mode; else why not.
static const char *try_sampling(uint32_t type, uint64_t config)
{
    enum { PERIOD = 500000 };
    struct event event = {.type = type, .config = config, .mode = EVENT_MODE_USER};
    struct event_target self = {.cpu = -1};
    struct perf_event_attr attr = {.sample_period = PERIOD};
    AUTO_CLOSE int fd = (int)event_open(&event, self, &attr);
    if (fd < 0)
        return event_refusal(&event, self, fd);
    struct event_core_kind kinds[EVENT_CORE_KIND_LIMIT];
    if (event_is_hardware(&event) && event_core_kinds(kinds))
        return event_mixed_cores;
    size_t size = 2 * (size_t)sysconf(_SC_PAGESIZE);
    struct perf_event_mmap_page *ring = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
    if (ring == MAP_FAILED)
        return event_no_locked_memory;
    const char *refusal = event_is_hardware(&event) ? try_each_cpu(ring) : NULL;
    munmap(ring, size);
    return refusal;
}

struct timer_trial {
    const char *refusal;
    double ticks_per_second;
    bool cuts_waits_short;
};

static void ignore(int signal)
{
    (void)signal;
}

// The coarse clock advances once a tick. gVisor claims a resolution of 1 ns for it, and the rate is then 0.
static double stated_ticks_per_second(void)
{
    enum { SHORTEST_TICK_NS = 100000 };
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return tick.tv_nsec >= SHORTEST_TICK_NS ? round(1e9 / (double)tick.tv_nsec) : 0;
}

// Most kernels raise a CPU timer's signal on the way back to user mode. Others raise it at once, in the tick,
// and a poll that is under way then fails. Polling many descriptors keeps the thread in the kernel.
static struct timer_trial try_timer(void)
{
    enum { TRIAL_NS = 60 * NS_PER_MS, INTERVAL_NS = 50000, DESCRIPTORS = 16 };
    struct timer_trial trial = {.ticks_per_second = stated_ticks_per_second()};
    // gVisor raises it from another thread, which hits sleeps, and hardly ever a poll that does not wait.
    trial.cuts_waits_short = !(trial.ticks_per_second > 0);
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGURG};
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0) {
        trial.refusal = errno == EAGAIN ? "no more signals may be pending; raise the limit with ulimit -i"
                                        : strerror(errno);
        return trial;
    }
    struct sigaction old;
    sigaction(SIGURG, &(struct sigaction){.sa_handler = ignore, .sa_flags = SA_RESTART}, &old);
    timer_settime(timer, 0, &(struct itimerspec){{0, INTERVAL_NS}, {0, INTERVAL_NS}}, NULL);
    struct pollfd none[DESCRIPTORS];
    for (size_t i = 0; i < DESCRIPTORS; i++)
        none[i] = (struct pollfd){.fd = -1};
    uint64_t end_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) + TRIAL_NS;
    while (!trial.cuts_waits_short && sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
        trial.cuts_waits_short = poll(none, DESCRIPTORS, 0) < 0 && errno == EINTR;
    timer_delete(timer);
    sigaction(SIGURG, &old, NULL);
    return trial;
}

static void add_clock(struct diagnosis *diagnosis, const char *name, const char *refusal)
{
    diagnosis_add(diagnosis, name, refusal ? FINDING_NOTE : FINDING_OK, NULL, "%s%s",
                  refusal ? "unavailable: " : "available", refusal ? refusal : "");
}

void doctor_examine_clocks(struct diagnosis *diagnosis)
{
    const char *task = try_sampling(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
    const char *cycles = task ? task : try_sampling(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
    struct timer_trial timer = try_timer();
    if (!task)
        diagnosis_add(diagnosis, "clock", FINDING_OK, NULL,
                      "hprof samples with %s, 1,000 times a CPU second at first and less in a long run",
                      cycles ? "task-clock" : "cycles");
    else if (!timer.refusal)
        diagnosis_add(diagnosis, "clock", FINDING_NOTE, "for a short program: hprof run --repeat 20 ./prog",
                      "hprof samples with the timer, at most once a tick; calls are exact all the same");
    else
        diagnosis_add(diagnosis, "clock", FINDING_PROBLEM, NULL,
                      "no clock works, so hprof can only count calls");
    add_clock(diagnosis, "cycles", cycles);
    add_clock(diagnosis, "task-clock", task);
    add_clock(diagnosis, "timer", timer.refusal);
    if (timer.cuts_waits_short)
        diagnosis_add(diagnosis, "waits", FINDING_PROBLEM,
                      "in the program, repeat a wait that fails with EINTR",
                      "on this kernel a CPU timer can end a sleep or a poll early, as it can under gprof");
    if (timer.ticks_per_second > 0)
        diagnosis_add(diagnosis, "tick-rate", FINDING_OK, NULL, "%.0f Hz", timer.ticks_per_second);
    else
        diagnosis_add(diagnosis, "tick-rate", FINDING_OK, NULL, "not stated by this kernel");
}
