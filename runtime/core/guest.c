#include "runtime/core/guest.h"
#include "base/sys.h"
#include "runtime/core/cpu.h"

#include <signal.h>

THREAD_LOCAL struct guest_thread *guest_thread;

uint64_t guest_block_signals(void)
{
    uint64_t all = UINT64_MAX, old = 0;
    SYS(rt_sigprocmask, SIG_SETMASK, &all, &old, sizeof all);
    return old;
}

void guest_set_mask(uint64_t mask)
{
    SYS(rt_sigprocmask, SIG_SETMASK, &mask, 0, sizeof mask);
}

void guest_end_own_time(struct guest_thread *thread)
{
    thread->seen_cpu_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    uint64_t spent_ns = thread->seen_cpu_ns - thread->own_since_ns;
    thread->own_ns += spent_ns;
    thread->unweighed_own_ns += spent_ns;
    thread->own_since_ns = 0;
}

void guest_run_blocked(void (*work)(void *), void *argument)
{
    struct guest_thread *thread = guest_is_inside() ? NULL : guest_thread;
    struct arc_table *arcs = arcs_suspend();
    if (thread)
        thread->own_since_ns = thread->seen_cpu_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    if (thread && thread->stack_top)
        cpu_call_on_stack(argument, work, thread->stack_top);
    else
        work(argument);
    if (thread)
        guest_end_own_time(thread);
    arcs_resume(arcs);
}

void guest_run(void (*work)(void *), void *argument)
{
    uint64_t mask = guest_block_signals();
    guest_run_blocked(work, argument);
    guest_set_mask(mask);
}
