#include "runtime/sources/clock/clocks.h"
#include "base/sys.h"
#include "runtime/core/process.h"
#include "runtime/sources/clock/cycles.h"
#include "runtime/store/live.h"

// Periods are a little off round numbers, so as not to keep step with the program or the kernel's tick.
// The burst slows down after 10 ms, because in a virtual machine a sample can cost most of its period.
enum { FIRST_PERIOD_NS = 100069, BURST_PERIOD_NS = 333533, STEADY_PERIOD_NS = 1003001 };
enum { FIRST_SAMPLES = 100, BURST_SAMPLES = 250, BURST_THREADS = 32 };
// A long thread has samples to spare. Its period stays a small part of its age, so that the part of a period
// at its end does not matter, and is a multiple of the golden ratio, which keeps step with no round number.
static const struct slowing {
    uint64_t from_ns, period_ns;
} slowings[] = {{2000 * NS_PER_MS, 5236068}, {200 * NS_PER_MS, 2618034}};
// An event costs more to open than a short thread is worth, so later threads begin on the timer alone.
enum { SHORT_THREAD_NS = 8000000 };

static atomic_int burst_samples_left, burst_threads_left;

void clocks_start_burst(void)
{
    burst_samples_left = process.frequency ? 0 : BURST_SAMPLES;
    burst_threads_left = BURST_THREADS;
}

bool clocks_are_hurried(void)
{
    return process.frequency || burst_samples_left > 0;
}

uint64_t clocks_period_ns(void)
{
    if (process.frequency)
        return process.settings.frequency ? NS_PER_SECOND / process.frequency : process.settings.period;
    int left = burst_samples_left;
    return left > BURST_SAMPLES - FIRST_SAMPLES ? FIRST_PERIOD_NS
           : left > 0                           ? BURST_PERIOD_NS
                                                : STEADY_PERIOD_NS;
}

// Whether the user looks at short parts of the run, or the clock's signals also serve something else.
static bool needs_steady_rate(void)
{
    return events_count || process.flags & (GMON_PROCESS_PAUSED | GMON_PROCESS_RESET) ||
           regions_count(store.regions);
}

static uint64_t thread_period_ns(const struct clocks *clocks)
{
    if (!clocks_are_hurried() && !needs_steady_rate())
        for (size_t i = 0; i < sizeof slowings / sizeof *slowings; i++)
            if (clocks->clocked_ns >= slowings[i].from_ns)
                return slowings[i].period_ns;
    return clocks_period_ns();
}

static enum gmon_clock wanted_batch(void)
{
    enum run_clock wanted = process.settings.clock;
    if (events_use_hardware()) {
        cycles_note_shortfall("the events of -e need the counters and the memory");
        return GMON_CLOCK_NONE;
    }
    if (wanted != RUN_CLOCK_CYCLES && clocks_period_ns() <= BATCH_HIGH_RATE_PERIOD_NS)
        return GMON_CLOCK_TASK;
    return wanted == RUN_CLOCK_TASK ? GMON_CLOCK_NONE : GMON_CLOCK_CYCLES;
}

static uint64_t signal_period_ns(const struct clocks *clocks)
{
    if (clocks->batch.source)
        return batch_pacer_period_ns(&clocks->batch);
    // These signals also read the events' rings, and that must leave the program time to run.
    uint64_t period_ns = thread_period_ns(clocks);
    return events_use_hardware() && period_ns < FIRST_PERIOD_NS ? FIRST_PERIOD_NS : period_ns;
}

// The new event is opened first: with none left, the kernel may turn its perf hooks off, which is slow to
// undo.
static void open_task_clock(struct clocks *clocks)
{
    struct perf_clock old = clocks->perf;
    clocks->perf = (struct perf_clock){0};
    if (perf_clock_open(&clocks->perf, signal_period_ns(clocks), clocks->tid, clocks->signal)) {
        clocks->perf_fds |= UINT64_C(1) << clocks->perf.ring.fd % 64;
    } else {
        batch_close(&clocks->batch);
        cycles_note_shortfall("a thread could not have task-clock, which cycles are measured against");
    }
    if (old.ring.head) {
        ring_close(&old.ring);
        clocks->perf_valid_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) + clocks->perf.period_ns / 2;
    }
}

static void open_events(struct clocks *clocks)
{
    clocks->perf_due_ns = 0;
    if (process.settings.clock == RUN_CLOCK_TIMER)
        return;
    if (!ring_may_signal_with(clocks->signal)) {
        cycles_note_shortfall("the program handles the signals that task-clock could use");
        return;
    }
    enum gmon_clock source = wanted_batch();
    if (source)
        batch_open(&clocks->batch, source, thread_period_ns(clocks), clocks->tid);
    open_task_clock(clocks);
}

void clocks_after_fork(void)
{
    batch_after_fork();
    clocks_start_burst();
}

void clocks_start(struct clocks *clocks)
{
    clocks->clocked_ns = 0;
    if (process.frequency || (burst_samples_left > 0 && --burst_threads_left >= 0))
        open_events(clocks);
    else
        clocks->perf_due_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) + SHORT_THREAD_NS;
    uint64_t period_ns = clocks_period_ns();
    timer_clock_start(&clocks->timer, period_ns > STEADY_PERIOD_NS ? period_ns : 0, clocks->tid,
                      clocks->signal);
    clocks->perf_fds |= events_open(clocks->events, clocks->tid, clocks->signal);
}

void clocks_stop(struct clocks *clocks)
{
    timer_clock_stop(&clocks->timer);
    ring_close(&clocks->perf.ring);
    batch_close(&clocks->batch);
    events_close(clocks->events);
}

void clocks_adjust(struct clocks *clocks)
{
    if (clocks->batch.source && batch_is_outdated(&clocks->batch, thread_period_ns(clocks)))
        batch_open(&clocks->batch, clocks->batch.source, thread_period_ns(clocks), clocks->tid);
    if (clocks->perf.ring.head && clocks->perf.period_ns != signal_period_ns(clocks))
        open_task_clock(clocks);
}

enum gmon_clock clocks_source(const struct clocks *clocks)
{
    return clocks->batch.source     ? clocks->batch.source
           : clocks->perf.ring.head ? GMON_CLOCK_TASK
           : clocks->timer.running  ? GMON_CLOCK_TIMER
                                    : GMON_CLOCK_NONE;
}

bool clocks_sent(const struct clocks *clocks, const siginfo_t *info)
{
    if (info->si_code == POLL_IN)
        return clocks && clocks->perf_fds >> (unsigned)info->si_fd % 64 & 1;
    return timer_clock_sent(info);
}

static struct weight read_timer(struct clocks *clocks, uint64_t cpu_ns)
{
    struct weight weight = timer_clock_read(&clocks->timer, cpu_ns);
    if (clocks->perf.ring.head) {
        weight.user_ns = 0;
    } else if (clocks->perf_due_ns && cpu_ns >= clocks->perf_due_ns) {
        open_events(clocks);
        // A tick stands for half a period on each side, and the event now covers the later half.
        if (clocks->perf.ring.head)
            weight.user_ns /= 2;
    }
    return weight;
}

enum gmon_clock clocks_read(struct clocks *clocks, const siginfo_t *info, uint64_t cpu_ns,
                            struct weight *weight)
{
    *weight = (struct weight){0, 0};
    if (info->si_code == SI_TIMER) {
        if (clocks->timer.running)
            *weight = read_timer(clocks, cpu_ns);
        return GMON_CLOCK_TIMER;
    }
    if (!clocks->perf.ring.head || cpu_ns < clocks->perf_valid_ns)
        return GMON_CLOCK_NONE;
    weight->user_ns = clocks->perf.period_ns * perf_clock_read(&clocks->perf);
    clocks->clocked_ns += weight->user_ns;
    if (weight->user_ns && burst_samples_left > 0)
        burst_samples_left -=
            clocks->batch.source ? (int)(clocks->perf.period_ns / clocks->batch.period_ns) : 1;
    return weight->user_ns ? GMON_CLOCK_TASK : GMON_CLOCK_NONE;
}
