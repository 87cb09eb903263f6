// Many programs block all signals in some of their threads, which must be sampled all the same. So a blanket
// mask really leaves the thread's sampling signal unblocked, and the witnesses in it say that the program
// believes otherwise. So it does not matter how a mask comes back: by siglongjmp,
// setcontext or the end of a handler. A mask that treats the signal and the witnesses differently moves the
// thread to another signal.
#include "base/sys.h"
#include "runtime/entry/interpose/real.h"
#include "runtime/entry/signals/parts.h"

#include <errno.h>

static _Atomic uint64_t ever_hidden;

uint64_t mask_hide(uint64_t mask, int signal)
{
    if (mask & ~ever_hidden & signal_bit(signal))
        ever_hidden |= signal_bit(signal);
    return mask & ~signal_bit(signal);
}

bool mask_has_hidden(int signal)
{
    return ever_hidden & signal_bit(signal);
}

// A blanket mask that really blocks the thread's signal may have been saved while the thread had another.
static uint64_t believed_mask(uint64_t real_mask)
{
    int own = signals_of_this_thread();
    if (!own || !mask_is_blanket(real_mask))
        return real_mask;
    return real_mask |
           (real_mask & signal_bit(own) ? this_sampling()->former_signals & ever_hidden : signal_bit(own));
}

struct settling {
    uint64_t mask;
    int unwanted;
};

static void settle_inside(void *argument)
{
    struct settling *settling = argument;
    settling->mask = choice_settle(settling->mask, settling->unwanted);
}

// With signals blocked. A vfork child, whose clocks are its parent's, gets the mask that it believes in.
static uint64_t settle(uint64_t believed, int unwanted)
{
    struct settling settling = {believed, unwanted};
    if (!this_thread->ended && process_is_profiled())
        guest_run_blocked(settle_inside, &settling);
    return settling.mask;
}

void mask_catch_up(ucontext_t *context)
{
    uint64_t *mask = mask_bits(&context->uc_sigmask);
    if (signals_of_this_thread() && choice_must_leave(signals_of_this_thread()))
        *mask = settle(believed_mask(*mask), 0);
}

// One that arrives while really blocked was let in by the mask of sigsuspend or the like.
bool mask_defers(int signal, siginfo_t *info, ucontext_t *context)
{
    uint64_t *mask = mask_bits(&context->uc_sigmask);
    if (!(believed_mask(*mask) & ~*mask & signal_bit(signal)))
        return false;
    choice_claim(signal);
    *mask = settle(believed_mask(*mask), signal);
    signal_put_back(signal, info);
    return true;
}

// Whether a change leaves the signal and the witnesses in step, whatever the mask was before.
static bool keeps_in_step(int own, uint64_t set)
{
    uint64_t all = MASK_WITNESSES | signal_bit(own);
    return !choice_must_leave(own) && ((set & all) == all || !(set & all));
}

static int set_mask_and_settle(int how, const sigset_t *set, sigset_t *old)
{
    sigset_t real = *set;
    uint64_t before = believed_mask(guest_block_signals()), named = *mask_bits(&real);
    *mask_bits(&real) = settle(how == SIG_SETMASK ? named
                               : how == SIG_BLOCK ? before | named
                                                  : before & ~named,
                               0);
    if (old) {
        *mask_bits(old) = before;
        real_mark_initialized(old, sizeof *old);
    }
    real_mark_initialized(&real, sizeof real);
    return real_functions()->pthread_sigmask(SIG_SETMASK, &real, NULL);
}

int signals_set_mask(int how, const sigset_t *set, sigset_t *old)
{
    if (!this_sampling() || (set && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK))
        return real_functions()->pthread_sigmask(how, set, old);
    int own = signals_of_this_thread();
    sigset_t real;
    if (set) {
        real = *set;
        if (!own || !keeps_in_step(own, *mask_bits(&real)))
            return set_mask_and_settle(how, set, old);
        if (how != SIG_UNBLOCK)
            *mask_bits(&real) = mask_hide(*mask_bits(&real), own);
        real_mark_initialized(&real, sizeof real);
    }
    int error = real_functions()->pthread_sigmask(how, set ? &real : NULL, old);
    if (!error && old)
        *mask_bits(old) = believed_mask(*mask_bits(old));
    return error;
}

int signals_show_mask(void)
{
    uint64_t real = 0;
    SYS(rt_sigprocmask, SIG_BLOCK, 0, &real, sizeof real);
    uint64_t hidden = believed_mask(real) & ~real;
    if (hidden)
        SYS(rt_sigprocmask, SIG_BLOCK, &hidden, 0, sizeof hidden);
    return hidden ? signals_of_this_thread() : 0;
}

// A handler may have moved the thread to another signal meanwhile.
void signals_hide_mask(int shown)
{
    if (shown && shown == signals_of_this_thread())
        SYS(rt_sigprocmask, SIG_UNBLOCK, &(uint64_t){signal_bit(shown)}, 0, sizeof(uint64_t));
}

static void stop_clocks(void *clocks)
{
    clocks_stop(clocks);
}

static void restart_clocks(void *argument)
{
    struct clocks *clocks = argument;
    if (!this_thread->ended && clocks->signal && !clocks->timer.running)
        clocks_start(clocks);
}

// A pending sample would outlive exec, so the clocks stop before the signal is blocked.
int signals_before_exec(void)
{
    if (this_sampling() && process_is_profiled())
        guest_run(stop_clocks, &this_sampling()->clocks);
    int shown = signals_show_mask();
    actions_show_ignored(true);
    return shown;
}

void signals_after_failed_exec(int shown)
{
    int saved_errno = errno;
    actions_show_ignored(false);
    signals_hide_mask(shown);
    if (this_sampling() && process_is_profiled())
        guest_run(restart_clocks, &this_sampling()->clocks);
    errno = saved_errno;
}
