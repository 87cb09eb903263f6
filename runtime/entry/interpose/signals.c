// libc's many ways to set a handler or a mask. Each calls the next by a private name, so each is replaced.
#include "runtime/entry/signals/signals.h"
#include "runtime/core/guest.h"
#include "runtime/core/process.h"
#include "runtime/entry/interpose/real.h"

#include <errno.h>

sighandler_t bsd_signal(int number, sighandler_t handler);

static _Atomic uint64_t interrupting; // Signals that siginterrupt was asked about.

static int set_action(int number, const struct sigaction *action, struct sigaction *old)
{
    return process.started ? signals_set_action(number, action, old)
                           : real_functions()->sigaction(number, action, old);
}

// Inside the runtime, signals are blocked and must stay so.
static int set_mask(int how, const sigset_t *set, sigset_t *old)
{
    return guest_is_inside() ? 0 : signals_set_mask(how, set, old);
}

static bool is_valid(int number)
{
    if (number <= 0 || number >= NSIG)
        errno = EINVAL;
    return number > 0 && number < NSIG;
}

static sighandler_t set_handler(int number, sighandler_t handler, unsigned flags, bool masked)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = (int)flags}, old;
    if (!is_valid(handler == SIG_ERR ? 0 : number))
        return SIG_ERR;
    real_mark_initialized(&action, sizeof action);
    if (masked)
        sigaddset(&action.sa_mask, number);
    return set_action(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

static sighandler_t set_lasting_handler(int number, sighandler_t handler)
{
    if (!is_valid(number))
        return SIG_ERR;
    return set_handler(number, handler, interrupting & signal_bit(number) ? 0 : SA_RESTART, true);
}

WRAPPER int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    return set_action(number, action, old);
}

WRAPPER sighandler_t signal(int number, sighandler_t handler)
{
    return set_lasting_handler(number, handler);
}

WRAPPER sighandler_t bsd_signal(int number, sighandler_t handler)
{
    return set_lasting_handler(number, handler);
}

WRAPPER sighandler_t sysv_signal(int number, sighandler_t handler)
{
    return set_handler(number, handler, SA_RESETHAND | SA_NODEFER, false);
}

// What `signal` means under -std=c99.
WRAPPER sighandler_t __sysv_signal(int number, sighandler_t handler)
{
    return set_handler(number, handler, SA_RESETHAND | SA_NODEFER, false);
}

WRAPPER sighandler_t sigset(int number, sighandler_t handler)
{
    struct sigaction old;
    sigset_t only = {{0}}, before = {{0}};
    if (sigaddset(&only, number) != 0 ||
        set_action(number, handler == SIG_HOLD ? NULL : &(struct sigaction){.sa_handler = handler}, &old) !=
            0)
        return SIG_ERR;
    set_mask(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &only, &before);
    return sigismember(&before, number) ? SIG_HOLD : old.sa_handler;
}

WRAPPER int sigignore(int number)
{
    return set_handler(number, SIG_IGN, 0, false) == SIG_ERR ? -1 : 0;
}

WRAPPER int siginterrupt(int number, int interrupt)
{
    struct sigaction action;
    if (!is_valid(number) || set_action(number, NULL, &action) != 0)
        return -1;
    interrupting = interrupt ? interrupting | signal_bit(number) : interrupting & ~signal_bit(number);
    action.sa_flags = interrupt ? action.sa_flags & ~SA_RESTART : action.sa_flags | SA_RESTART;
    return set_action(number, &action, NULL);
}

WRAPPER int pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
    return set_mask(how, set, old);
}

WRAPPER int sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
    int error = set_mask(how, set, old);
    if (error)
        errno = error;
    return error ? -1 : 0;
}

WRAPPER int sigsuspend(const sigset_t *mask)
{
    int shown = signals_show_mask(), result = real_functions()->sigsuspend(mask);
    signals_hide_mask(shown);
    return result;
}

WRAPPER int sigaltstack(const stack_t *stack, stack_t *old)
{
    return signals_set_stack(stack, old);
}
