// The sampling signal stays unblocked whatever the program asks, until a signal of the program's own arrives
// on that number. Then it is really blocked, and the thread's clocks stop, so that sigwait finds nothing
// else.
#include "base/sys.h"
#include "runtime/core/guest.h"
#include "runtime/core/process.h"
#include "runtime/entry/interpose/real.h"
#include "runtime/entry/signals/parts.h"

#include <errno.h>

static void stop_clocks(void *argument)
{
    struct thread *thread = argument;
    clocks_stop(&thread->clocks);
}

static void restart_clocks(void *argument)
{
    struct thread *thread = argument;
    if (!thread->ended && !thread->holds_signal && !thread->clocks.timer.running)
        clocks_start(&thread->clocks, thread->tid);
}

void signals_adopt_mask(uint64_t *mask)
{
    if (this_thread) {
        this_thread->blocks_signal |= (*mask & signal_bit(process.settings.signal)) != 0;
        *mask &= ~signal_bit(process.settings.signal);
    }
}

bool mask_defers(int signal, siginfo_t *info, ucontext_t *context)
{
    struct thread *thread = this_thread;
    // One that arrives while really blocked was let in by the mask of ppoll or the like.
    if (!thread || !thread->blocks_signal || mask_has(&context->uc_sigmask, signal) || !process_is_profiled())
        return false;
    guest_run_in_handler(stop_clocks, thread);
    thread->holds_signal = true;
    *mask_bits(&context->uc_sigmask) |= signal_bit(signal);

    while (guest_drop_signal(signal))
        continue;
    // Another thread may want one that was sent to the process. Only the first may name another sender.
    if (info->si_code == SI_TKILL)
        signal_resend(signal, info);
    else if (SYS(rt_sigqueueinfo, process.pid, signal, info) != 0)
        SYS(kill, process.pid, signal);
    return true;
}

int signals_set_mask(int how, const sigset_t *set, sigset_t *old)
{
    struct thread *thread = this_thread;
    int signal = process.settings.signal;
    if (!thread || (set && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK))
        return real_functions()->pthread_sigmask(how, set, old);
    bool blocked = thread->blocks_signal;
    sigset_t changed;
    if (set) {
        changed = *set;
        if (how == SIG_SETMASK || mask_has(set, signal))
            thread->blocks_signal = how != SIG_UNBLOCK && mask_has(set, signal);
        if (how != SIG_UNBLOCK && !thread->holds_signal)
            *mask_bits(&changed) &= ~signal_bit(signal);
    }
    bool released = thread->holds_signal && !thread->blocks_signal;
    thread->holds_signal &= !released;
    int error = real_functions()->pthread_sigmask(how, set ? &changed : NULL, old);
    if (!error && old && blocked)
        *mask_bits(old) |= signal_bit(signal);
    if (released && process_is_profiled())
        guest_run(restart_clocks, thread);
    return error;
}

int signals_suspend(const sigset_t *mask)
{
    struct thread *thread = this_thread;
    if (!thread)
        return real_functions()->sigsuspend(mask);
    bool blocked = thread->blocks_signal;
    thread->blocks_signal = mask_has(mask, process.settings.signal);
    int result = real_functions()->sigsuspend(mask);
    thread->blocks_signal = blocked;
    return result;
}

static void really_block(int how)
{
    uint64_t bit = signal_bit(process.settings.signal);
    if (this_thread && this_thread->blocks_signal && !this_thread->holds_signal)
        SYS(rt_sigprocmask, how, &bit, 0, sizeof bit);
}

// A pending sample would outlive exec, so the clocks stop before the signal is blocked.
void signals_before_exec(void)
{
    if (this_thread && process_is_profiled())
        guest_run(stop_clocks, this_thread);
    really_block(SIG_BLOCK);
    actions_show_ignored(true);
}

void signals_after_failed_exec(void)
{
    int saved_errno = errno;
    actions_show_ignored(false);
    really_block(SIG_UNBLOCK);
    if (this_thread && process_is_profiled())
        guest_run(restart_clocks, this_thread);
    errno = saved_errno;
}
