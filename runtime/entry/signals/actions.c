// The handlers that are really installed, and the ones that the program believes in.
#include "base/snapshot.h"
#include "base/sys.h"
#include "runtime/control/checkpoint.h"
#include "runtime/control/sampler.h"
#include "runtime/core/guest.h"
#include "runtime/core/process.h"
#include "runtime/entry/interpose/real.h"
#include "runtime/entry/signals/parts.h"
#include "runtime/sources/rewrite/rewrite.h"

#include <sys/auxv.h>

#ifndef AT_MINSIGSTKSZ
#define AT_MINSIGSTKSZ 51 // Missing from the headers of old systems.
#endif

// libc's own, past any sanitizer, which would put off our handlers.
int __sigaction(int signal, const struct sigaction *action, struct sigaction *old);

static struct sigaction believed[NSIG];
static size_t signal_frame_size;
static bool program_has_stack, program_stack_is_cramped;

static int install(int signal);

static bool kills_by_default(int signal)
{
    uint64_t others = signal_bit(SIGCHLD) | signal_bit(SIGCONT) | signal_bit(SIGURG) | signal_bit(SIGWINCH) |
                      signal_bit(SIGTSTP) | signal_bit(SIGTTIN) | signal_bit(SIGTTOU) | signal_bit(SIGSTOP) |
                      signal_bit(SIGKILL);
    return !(others & signal_bit(signal));
}

static bool is_function(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

void signal_resend(int signal, siginfo_t *info)
{
    long pid = SYS(getpid), tid = SYS(gettid);
    if (SYS(rt_tgsigqueueinfo, pid, tid, signal, info) != 0)
        SYS(tgkill, pid, tid, signal);
}

// The signal strikes again as this returns, so a core dump or a debugger shows the program's own state.
static void on_fatal_signal(int signal, siginfo_t *info, void *context)
{
    static const struct sigaction by_default;
    guest_block_signals();
    process_die(signal, context);
    __sigaction(signal, &by_default, NULL);
    *mask_bits(&((ucontext_t *)context)->uc_sigmask) = ~signal_bit(signal);
    // qemu takes a queued fault for one of its own, and aborts. The faulting address stays in the record.
    if ((signal == SIGSEGV || signal == SIGBUS) && info->si_code > 0)
        info->si_code = SI_QUEUE;
    signal_resend(signal, info);
}

// For handlers after which the default action would come back without our seeing it: one that is used once,
// and one that abort calls.
static void relay(int signal, siginfo_t *info, void *context)
{
    void (*handler)(int, siginfo_t *, void *) = believed[signal].sa_sigaction;
    if ((uintptr_t)handler == (uintptr_t)SIG_DFL && kills_by_default(signal))
        on_fatal_signal(signal, info, context);
    if ((uintptr_t)handler == (uintptr_t)SIG_DFL || (uintptr_t)handler == (uintptr_t)SIG_IGN)
        return;
    if (believed[signal].sa_flags & SA_RESETHAND && process_is_profiled()) {
        believed[signal].sa_handler = SIG_DFL;
        install(signal);
    }
    rewrite_leave_stub(context);
    handler(signal, info, context);
    if (signal == SIGABRT) {
        process_end(GMON_SIGNALLED, signal, context);
        process_lives_on();
    }
}

// For all other handlers, since one may throw, or take a backtrace. Both calls are jumps, and add no frame.
static void relay_from_stub(int signal, siginfo_t *info, void *context)
{
    void (*handler)(int, siginfo_t *, void *) = believed[signal].sa_sigaction;
    rewrite_leave_stub(context);
    if ((uintptr_t)handler == (uintptr_t)SIG_DFL || (uintptr_t)handler == (uintptr_t)SIG_IGN)
        relay(signal, info, context);
    else
        handler(signal, info, context);
}

static void pass_on(int signal, siginfo_t *info, ucontext_t *context)
{
    if (mask_defers(signal, info, context))
        return;
    struct sigaction *action = &believed[signal];
    uint64_t itself = action->sa_flags & SA_NODEFER ? 0 : signal_bit(signal);
    struct thread *thread = this_thread;
    bool blocked = thread && thread->blocks_signal;
    if (is_function(action))
        guest_set_mask(*mask_bits(&context->uc_sigmask) | *mask_bits(&action->sa_mask) | itself);
    relay(signal, info, context);
    if (thread)
        thread->blocks_signal = blocked;
}

static void on_sampling_signal(int signal, siginfo_t *info, void *context)
{
    if (clocks_sent(this_thread ? &this_thread->clocks : NULL, info))
        sampler_receive(info, context);
    else if (info->si_code == SI_QUEUE && info->si_value.sival_int == SNAPSHOT_WAKE && process_is_profiled())
        checkpoint_summon();
    else
        pass_on(signal, info, context);
}

static struct sigaction blocking_all(void (*handler)(int, siginfo_t *, void *), int flags)
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};
    *mask_bits(&action.sa_mask) = UINT64_MAX;
    return action;
}

static int install(int signal)
{
    struct sigaction action = believed[signal];
    int sampling_signal = process.settings.signal;
    if (signal == sampling_signal) {
        int flags = is_function(&action) ? action.sa_flags & (SA_RESTART | SA_ONSTACK) : SA_RESTART;
        action = blocking_all(on_sampling_signal, flags | (program_has_stack ? 0 : SA_ONSTACK));
        return __sigaction(signal, &action, NULL);
    }
    if (action.sa_handler == SIG_DFL && kills_by_default(signal)) {
        action = blocking_all(on_fatal_signal, SA_ONSTACK);
        return __sigaction(signal, &action, NULL);
    }
    if (is_function(&action)) {
        *mask_bits(&action.sa_mask) &= ~signal_bit(sampling_signal);
        if (action.sa_flags & SA_ONSTACK && program_stack_is_cramped)
            *mask_bits(&action.sa_mask) |= signal_bit(sampling_signal);
        if (kills_by_default(signal) && (action.sa_flags & SA_RESETHAND || signal == SIGABRT)) {
            action.sa_sigaction = relay;
            action.sa_flags = (action.sa_flags & ~(int)SA_RESETHAND) | SA_SIGINFO;
        } else if (rewrite_makes_stubs() && signal != SIGTRAP) { // Single steps must get through a stub.
            action.sa_sigaction = relay_from_stub;
            action.sa_flags |= SA_SIGINFO;
        }
    }
    return real_functions()->sigaction(signal, &action, NULL);
}

static bool is_ours(const struct sigaction *action)
{
    return action->sa_sigaction == on_sampling_signal || action->sa_sigaction == on_fatal_signal ||
           action->sa_sigaction == relay || action->sa_sigaction == relay_from_stub;
}

void signals_start(void)
{
    enum { USUAL_FRAME_SIZE = 4608 };
    signal_frame_size = getauxval(AT_MINSIGSTKSZ) ? getauxval(AT_MINSIGSTKSZ) : USUAL_FRAME_SIZE;
    for (int signal = 1; signal < NSIG; signal++) {
        bool known = __sigaction(signal, NULL, &believed[signal]) == 0;
        bool fatal = believed[signal].sa_handler == SIG_DFL && kills_by_default(signal);
        if (known && (fatal || signal == process.settings.signal))
            install(signal);
    }
}

int signals_set_action(int signal, const struct sigaction *action, struct sigaction *old)
{
    struct sigaction before;
    if (real_functions()->sigaction(signal, NULL, &before) != 0)
        return -1;
    if (is_ours(&before) || (is_function(&before) && before.sa_handler == believed[signal].sa_handler))
        before = believed[signal];
    if (action && !process_is_profiled()) {
        if (real_functions()->sigaction(signal, action, NULL) != 0)
            return -1;
    } else if (action) {
        uint64_t mask = guest_block_signals();
        believed[signal] = *action;
        int result = install(signal);
        if (result != 0)
            believed[signal] = before;
        guest_set_mask(mask);
        if (result != 0)
            return -1;
    }
    if (old)
        *old = before;
    return 0;
}

void actions_mind_stack(size_t size)
{
    enum { ROOM_FOR_HANDLERS = 768 };
    if (!program_has_stack) {
        program_has_stack = true;
        install(process.settings.signal);
    }
    if (program_stack_is_cramped || size >= 2 * signal_frame_size + ROOM_FOR_HANDLERS)
        return;
    program_stack_is_cramped = true;
    for (int signal = 1; signal < NSIG; signal++)
        if (is_function(&believed[signal]) && believed[signal].sa_flags & SA_ONSTACK)
            install(signal);
}

void actions_show_ignored(bool shown)
{
    int signal = process.settings.signal;
    if (believed[signal].sa_handler != SIG_IGN)
        return;
    if (shown)
        __sigaction(signal, &believed[signal], NULL);
    else
        install(signal);
}
