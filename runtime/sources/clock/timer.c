#include "runtime/sources/clock/timer.h"
#include "base/sys.h"

// The calling thread's user and system time, and its user time. Both advance by whole ticks.
enum { THREAD_TOTAL_CLOCK = -4, THREAD_USER_CLOCK = -3 };
enum { LESS_THAN_A_TICK_NS = 50000 };

static char mark;

static struct timespec to_timespec(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
}

static struct weight read_ticks(struct timer_clock *timer)
{
    // In this order, a tick between the two readings cannot pass for system time.
    uint64_t total_ns = sys_clock_ns(THREAD_TOTAL_CLOCK), user_ns = sys_clock_ns(THREAD_USER_CLOCK);
    uint64_t grown_ns = less_or_zero(total_ns, timer->total_ns);
    struct weight weight = {.user_ns = smaller(less_or_zero(user_ns, timer->user_ns), grown_ns)};
    weight.system_ns = grown_ns - weight.user_ns;
    timer->total_ns += grown_ns;
    timer->user_ns += weight.user_ns;
    return weight;
}

void timer_clock_start(struct timer_clock *timer, uint64_t interval_ns, int tid, int signal)
{
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = signal, .sigev_value.sival_ptr = &mark};
    event._sigev_un._tid = tid;
    timer->running = SYS(timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer->id) == 0;
    if (!timer->running)
        return;
    read_ticks(timer);
    timer->weighed_ns = timer->cpu_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    struct timespec interval = to_timespec(interval_ns ? interval_ns : LESS_THAN_A_TICK_NS);
    SYS(timer_settime, timer->id, 0, (&(struct itimerspec){interval, interval}), 0);
}

void timer_clock_stop(struct timer_clock *timer)
{
    if (timer->running)
        SYS(timer_delete, timer->id);
    timer->running = false;
}

bool timer_clock_sent(const siginfo_t *info)
{
    return info->si_code == SI_TIMER && info->si_value.sival_ptr == &mark;
}

// Ticks are fair to a thread that sleeps, where the time since its last sample is not: that favours whatever
// comes late in each waking. But on a busy machine a thread can be run between ticks and miss most of them.
// So a sample weighs its ticks, plus a part of what earlier samples left owing, plus any debt beyond chance.
struct weight timer_clock_read(struct timer_clock *timer, uint64_t cpu_ns)
{
    enum { REPAYMENTS = 4, TICKS_OF_CHANCE = 3 };
    struct weight ticks = read_ticks(timer);
    uint64_t ticked_ns = weight_total(ticks), ns = ticked_ns;
    ns += less_or_zero(timer->cpu_ns, timer->weighed_ns) / REPAYMENTS;
    ns -= smaller(less_or_zero(timer->weighed_ns, timer->cpu_ns) / REPAYMENTS, ns - ns / REPAYMENTS);
    ns += less_or_zero(cpu_ns, timer->weighed_ns + ns + TICKS_OF_CHANCE * ticked_ns);
    timer->weighed_ns += ns;
    timer->cpu_ns = cpu_ns;
    uint64_t system_ns = proportion(ns, ticks.system_ns, ticked_ns);
    return (struct weight){ns - system_ns, system_ns};
}
