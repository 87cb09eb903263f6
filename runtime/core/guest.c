#include "runtime/core/guest.h"
#include "base/sys.h"
#include "runtime/core/cpu.h"
#include "runtime/store/thread.h"

#include <errno.h>
#include <signal.h>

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

bool guest_drop_signal(int signal)
{
    uint64_t wanted = signal_bit(signal);
    return SYS(rt_sigtimedwait, &wanted, 0, (&(struct timespec){0, 0}), sizeof wanted) == signal;
}

struct guest guest_enter(void)
{
    uint64_t mask = guest_block_signals();
    return (struct guest){mask, arcs_suspend(), errno};
}

void guest_leave(const struct guest *guest)
{
    errno = guest->saved_errno;
    arcs_resume(guest->arcs);
    guest_set_mask(guest->mask);
}

void guest_run_in_handler(void (*work)(void *), void *argument)
{
    struct thread *thread = this_thread;
    bool outermost = thread && !guest_is_inside();
    struct arc_table *arcs = arcs_suspend();
    int saved_errno = errno;
    if (outermost) {
        thread_begin_own_time(thread);
        cpu_call_on_stack(argument, work, thread->private_stack + sizeof thread->private_stack);
        thread_end_own_time(thread);
    } else {
        work(argument);
    }
    errno = saved_errno;
    arcs_resume(arcs);
}

void guest_run(void (*work)(void *), void *argument)
{
    uint64_t mask = guest_block_signals();
    guest_run_in_handler(work, argument);
    guest_set_mask(mask);
}
