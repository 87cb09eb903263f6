#include "runtime/sources/clock/clocks.h"
#include "base/sys.h"
#include "runtime/core/process.h"
#include "runtime/sources/clock/batch.h"

// Periods are a little off round numbers, so as not to keep step with the program or the kernel's tick.
// The burst slows down after 10 ms, because in a virtual machine a sample can cost most of its period.
enum { FIRST_PERIOD_NS = 100069, BURST_PERIOD_NS = 333533, STEADY_PERIOD_NS = 1003001 };
enum { FIRST_SAMPLES = 100, BURST_SAMPLES = 250, BURST_THREADS = 32 };
// An event costs more to open than a short thread is worth, so later threads begin on the timer alone.
enum { SHORT_THREAD_NS = 8000000 };
enum { SILENCE_CHECK_NS = 60000000 };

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

static enum gmon_clock best_wanted(void)
{
    enum run_clock wanted = process.settings.clock;
    if (wanted == RUN_CLOCK_BEST && events_count) // They may need every hardware counter.
        wanted = RUN_CLOCK_TASK;
    return wanted == RUN_CLOCK_TIMER  ? GMON_CLOCK_TIMER
           : wanted == RUN_CLOCK_TASK ? GMON_CLOCK_TASK
                                      : GMON_CLOCK_CYCLES;
}

// The new event is opened first: with none left, the kernel may turn its perf hooks off, which is slow to
// undo.
static void open_event(struct clocks *clocks, enum gmon_clock best)
{
    struct perf_clock old = clocks->perf;
    clocks->perf.source = GMON_CLOCK_NONE;
    uint64_t period_ns = clocks->batch.head ? BATCH_SAMPLES * clocks_period_ns() + 1009 : clocks_period_ns();
    if (perf_clock_open(&clocks->perf, best, period_ns, clocks->tid, process.settings.signal))
        clocks->perf_fds |= UINT64_C(1) << clocks->perf.ring.fd % 64;
    if (old.source != GMON_CLOCK_NONE) {
        perf_clock_close(&old);
        clocks->perf_valid_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) + clocks->perf.period_ns / 2;
    }
    clocks->perf_due_ns = clocks->ticked_user_ns = clocks->counted_user_ns = 0;
}

static bool wants_batches(void)
{
    enum run_clock wanted = process.settings.clock;
    return clocks_period_ns() <= BATCH_LONGEST_PERIOD_NS &&
           (wanted == RUN_CLOCK_BEST || wanted == RUN_CLOCK_TASK) && batch_is_allowed();
}

void clocks_start(struct clocks *clocks, int tid)
{
    clocks->tid = tid;
    if (wants_batches() && batch_open(&clocks->batch, clocks_period_ns(), tid))
        open_event(clocks, GMON_CLOCK_TASK);
    else if (process.frequency || (burst_samples_left > 0 && --burst_threads_left >= 0))
        open_event(clocks, best_wanted());
    else
        clocks->perf_due_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) + SHORT_THREAD_NS;
    if (clocks->perf.source == GMON_CLOCK_NONE)
        ring_close(&clocks->batch);
    uint64_t period_ns = clocks_period_ns();
    timer_clock_start(&clocks->timer, period_ns > STEADY_PERIOD_NS ? period_ns : 0, tid,
                      process.settings.signal);
    clocks->perf_fds |= events_open(clocks->events, tid);
}

void clocks_stop(struct clocks *clocks)
{
    timer_clock_stop(&clocks->timer);
    perf_clock_close(&clocks->perf);
    ring_close(&clocks->batch);
    events_close(clocks->events);
}

void clocks_end_batches(struct clocks *clocks)
{
    ring_close(&clocks->batch);
    open_event(clocks, GMON_CLOCK_TASK);
}

bool clocks_sent(const struct clocks *clocks, const siginfo_t *info)
{
    if (info->si_code == POLL_IN)
        return clocks && clocks->perf_fds >> (unsigned)info->si_fd % 64 & 1;
    return timer_clock_sent(info);
}

// Cycles can open and then count nothing: in a virtual machine, or on another kind of core.
static void check_for_silence(struct clocks *clocks, uint64_t user_ns)
{
    clocks->ticked_user_ns += user_ns;
    if (clocks->ticked_user_ns < SILENCE_CHECK_NS + 8 * clocks->perf.period_ns)
        return;
    if (clocks->counted_user_ns < clocks->ticked_user_ns / 8)
        open_event(clocks, GMON_CLOCK_TASK);
    clocks->ticked_user_ns = clocks->counted_user_ns = 0;
}

static struct weight read_timer(struct clocks *clocks, uint64_t cpu_ns)
{
    struct weight weight = timer_clock_read(&clocks->timer, cpu_ns);
    if (clocks->perf.source != GMON_CLOCK_NONE) {
        if (clocks->perf.source == GMON_CLOCK_CYCLES)
            check_for_silence(clocks, weight.user_ns);
        weight.user_ns = 0;
    } else if (clocks->perf_due_ns && cpu_ns >= clocks->perf_due_ns) {
        open_event(clocks, best_wanted());
        // A tick stands for half a period on each side, and the event now covers the later half.
        if (clocks->perf.source != GMON_CLOCK_NONE)
            weight.user_ns /= 2;
    }
    return weight;
}

static uint64_t periods_passed(struct perf_clock *clock)
{
    if (!ring_has_records(&clock->ring))
        return 1;
    struct ring_news news = ring_read(&clock->ring);
    events_note_clock(&news);
    return news.samples;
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
    enum gmon_clock source = clocks->perf.source;
    if (source == GMON_CLOCK_NONE || cpu_ns < clocks->perf_valid_ns)
        return source;
    weight->user_ns = clocks->perf.period_ns * periods_passed(&clocks->perf);
    if (clocks->batch.head)
        weight->user_ns = 0;
    if (!weight->user_ns)
        return source;
    clocks->counted_user_ns += weight->user_ns;
    if (burst_samples_left > 0)
        burst_samples_left--;
    if (clocks->perf.period_ns != clocks_period_ns())
        open_event(clocks, source);
    return source;
}
