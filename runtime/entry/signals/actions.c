// The handlers that are really installed, and the ones that the program believes in.
#include "base/snapshot.h"
#include "base/sys.h"
#include "runtime/control/sampler.h"
#include "runtime/control/watcher.h"
#include "runtime/entry/interpose/real.h"
#include "runtime/entry/lifetime.h"
#include "runtime/entry/signals/parts.h"
#include "runtime/sources/rewrite/rewrite.h"

enum { PATIENCE_MS = 1000 };

// libc's own, past any sanitizer, which would put off our handlers.
int __sigaction(int signal, const struct sigaction *action, struct sigaction *old);

// Changed under this lock, with signals blocked. Handlers read them without it.
static struct lock changing;
static struct sigaction believed[NSIG];
static _Atomic uint64_t sampling_signals; // Those that have the sampling handler in front.
static bool program_has_stack, program_stack_is_cramped;

static int install(int signal);

static bool kills_by_default(int signal)
{
    uint64_t others = signal_bit(SIGCHLD) | signal_bit(SIGCONT) | signal_bit(SIGURG) | signal_bit(SIGWINCH) |
                      signal_bit(SIGTSTP) | signal_bit(SIGTTIN) | signal_bit(SIGTTOU) | signal_bit(SIGSTOP) |
                      signal_bit(SIGKILL);
    return !(others & signal_bit(signal));
}

static bool can_be_fault(int signal)
{
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE ||
           signal == SIGTRAP || signal == SIGSYS;
}

// The first process of a pid namespace dies only of its own faults.
static bool can_kill(int signal)
{
    return kills_by_default(signal) && (process.pid != 1 || can_be_fault(signal));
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

// A thread may name another sender only when it gives its own id, which also stands for the process.
void signal_put_back(int signal, siginfo_t *info)
{
    long tid = SYS(gettid);
    if (info->si_code == SI_TKILL)
        signal_resend(signal, info);
    else if (SYS(rt_sigqueueinfo, tid, signal, info) != 0)
        SYS(kill, tid, signal);
}

// The signal strikes again as this returns, so a core dump or a debugger shows the program's own state. If
// the program outlives that, nothing has changed for it.
static void on_fatal_signal(int signal, siginfo_t *info, void *context)
{
    static const struct sigaction by_default;
    bool is_fault = can_be_fault(signal) && info->si_code > 0;
    if (SYS(getpid) == 1 && !is_fault)
        return;
    guest_block_signals();
    process_die(signal, context);
    __sigaction(signal, &by_default, NULL);
    *mask_bits(&((ucontext_t *)context)->uc_sigmask) &= ~signal_bit(signal);
    // qemu takes a queued fault for one of its own, and aborts. The faulting address stays in the record.
    if (is_fault && (signal == SIGSEGV || signal == SIGBUS))
        info->si_code = SI_QUEUE;
    signal_resend(signal, info);
}

static void reset_handler(int signal)
{
    uint64_t mask = guest_block_signals();
    bool is_locked = lock_take(&changing, PATIENCE_MS);
    believed[signal].sa_handler = SIG_DFL;
    install(signal);
    if (is_locked)
        lock_release(&changing);
    guest_set_mask(mask);
}

// For handlers after which the default action would come back without our seeing it: one that is used once,
// and one that abort calls.
static void relay_and_watch(int signal, siginfo_t *info, void *context)
{
    signal_handler *handler = believed[signal].sa_sigaction;
    if ((uintptr_t)handler == (uintptr_t)SIG_DFL && kills_by_default(signal))
        on_fatal_signal(signal, info, context);
    if ((uintptr_t)handler == (uintptr_t)SIG_DFL || (uintptr_t)handler == (uintptr_t)SIG_IGN)
        return;
    if (believed[signal].sa_flags & SA_RESETHAND && process_is_profiled())
        reset_handler(signal);
    rewrite_leave_stub(context);
    stack_call_handler(signal, info, context, handler);
    if (signal == SIGABRT) {
        process_end(GMON_SIGNALLED, signal, context);
        process_lives_on();
    }
}

// For all other handlers, since one may throw, or take a backtrace. Its calls are jumps, and add no frame.
static void relay(int signal, siginfo_t *info, void *context)
{
    signal_handler *handler = believed[signal].sa_sigaction;
    if (signal != SIGTRAP) // Single steps must get through a stub.
        rewrite_leave_stub(context);
    if ((uintptr_t)handler == (uintptr_t)SIG_DFL || (uintptr_t)handler == (uintptr_t)SIG_IGN)
        relay_and_watch(signal, info, context);
    else
        stack_call_handler(signal, info, context, handler);
}

static void pass_on(int signal, siginfo_t *info, ucontext_t *context)
{
    if (mask_defers(signal, info, context))
        return;
    mask_catch_up(context);
    struct sigaction *action = &believed[signal];
    uint64_t itself = action->sa_flags & SA_NODEFER ? 0 : signal_bit(signal);
    if (is_function(action))
        guest_set_mask(*mask_bits(&context->uc_sigmask) | *mask_bits(&action->sa_mask) | itself);
    relay_and_watch(signal, info, context);
}

static void summon_watcher(void *unused)
{
    (void)unused;
    watcher_summon();
}

static void on_sampling_signal(int signal, siginfo_t *info, void *context)
{
    restart_cancel_if_interrupted(context);
    if (clocks_sent(this_sampling() ? &this_sampling()->clocks : NULL, info)) {
        sampler_receive(info, context);
        mask_catch_up(context);
    } else if (info->si_code == SI_QUEUE && info->si_value.sival_int == SNAPSHOT_WAKE &&
               process_is_profiled()) {
        guest_run_blocked(summon_watcher, NULL);
    } else {
        pass_on(signal, info, context);
    }
}

static int install_own(int signal, signal_handler *handler, int flags)
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};
    *mask_bits(&action.sa_mask) = UINT64_MAX;
    return __sigaction(signal, &action, NULL);
}

static void put_relay_in_front(int signal, struct sigaction *action)
{
    uint64_t *mask = mask_bits(&action->sa_mask);
    if (action->sa_flags & SA_ONSTACK && program_stack_is_cramped)
        *mask |= sampling_signals;
    else if (mask_is_blanket(*mask))
        *mask &= ~signal_bit(choice_usual());
    if (kills_by_default(signal) && (action->sa_flags & SA_RESETHAND || signal == SIGABRT)) {
        action->sa_sigaction = relay_and_watch;
        action->sa_flags = (action->sa_flags & ~(int)SA_RESETHAND) | SA_SIGINFO;
    } else if (action->sa_flags & SA_ONSTACK || (rewrite_makes_stubs() && signal != SIGTRAP)) {
        action->sa_sigaction = relay;
        action->sa_flags |= SA_SIGINFO;
    }
}

static int install(int signal)
{
    struct sigaction action = believed[signal];
    if (sampling_signals & signal_bit(signal)) {
        int flags = is_function(&action) ? action.sa_flags & (SA_RESTART | SA_ONSTACK) : SA_RESTART;
        return install_own(signal, on_sampling_signal, flags | (program_has_stack ? 0 : SA_ONSTACK));
    }
    if (action.sa_handler == SIG_DFL && can_kill(signal))
        return install_own(signal, on_fatal_signal, SA_ONSTACK);
    if (is_function(&action))
        put_relay_in_front(signal, &action);
    real_mark_initialized(&action, sizeof action);
    return real_functions()->sigaction(signal, &action, NULL);
}

static bool is_ours(const struct sigaction *action)
{
    return action->sa_sigaction == on_sampling_signal || action->sa_sigaction == on_fatal_signal ||
           action->sa_sigaction == relay || action->sa_sigaction == relay_and_watch;
}

// Asks the kernel, which also knows the handlers that were set behind our back.
bool actions_interrupts(int signal)
{
    struct {
        uintptr_t handler, flags, restorer, mask;
    } now = {0};
    SYS(rt_sigaction, signal, 0, &now, sizeof now.mask);
    return now.handler != (uintptr_t)SIG_DFL && now.handler != (uintptr_t)SIG_IGN &&
           !(now.flags & SA_RESTART) && now.handler != (uintptr_t)on_sampling_signal &&
           now.handler != (uintptr_t)on_fatal_signal;
}

// The program may have set its action behind our back.
bool actions_take(int signal, bool share)
{
    if (sampling_signals & signal_bit(signal))
        return true;
    if (!lock_take(&changing, PATIENCE_MS))
        return false;
    struct sigaction now;
    if (!is_function(&believed[signal]) && __sigaction(signal, NULL, &now) == 0 && !is_ours(&now))
        believed[signal] = now;
    bool is_taken = share || believed[signal].sa_handler == SIG_DFL;
    if (is_taken) {
        sampling_signals |= signal_bit(signal);
        install(signal);
    } else {
        choice_claim(signal);
    }
    lock_release(&changing);
    return is_taken;
}

static void install_fatal_handlers(void)
{
    for (int signal = 1; signal < NSIG; signal++) {
        struct sigaction now;
        bool is_default = __sigaction(signal, NULL, &now) == 0 &&
                          (now.sa_handler == SIG_DFL || now.sa_sigaction == on_fatal_signal);
        if (is_default && kills_by_default(signal)) {
            believed[signal] = is_ours(&now) ? believed[signal] : now;
            install(signal);
        }
    }
}

static bool was_first_process;

void signals_start(void)
{
    stack_start();
    was_first_process = process.pid == 1;
    install_fatal_handlers();
}

void signals_after_fork(void)
{
    lock_release(&changing);
    choice_after_fork();
    if (was_first_process != (process.pid == 1))
        install_fatal_handlers();
    was_first_process = process.pid == 1;
}

// Each handler's mask leaves out the signal that threads are usually sampled with.
static void reinstall_handlers(void)
{
    for (int signal = 1; signal < NSIG; signal++) {
        struct sigaction now;
        if (is_function(&believed[signal]) && real_functions()->sigaction(signal, NULL, &now) == 0 &&
            (is_ours(&now) || now.sa_handler == believed[signal].sa_handler))
            install(signal);
    }
}

// The calling thread leaves the signal now, and the others at their next sample. Until the last has, the
// sampling handler must stay in front.
static void step_aside(int signal)
{
    choice_claim(signal);
    signals_set_mask(SIG_BLOCK, &(sigset_t){{0}}, NULL);
}

static int change_action(int signal, const struct sigaction *action, const struct sigaction *before)
{
    struct sigaction wanted = *action;
    int usual = choice_usual();
    if (wanted.sa_handler != SIG_DFL && sampling_signals & signal_bit(signal))
        step_aside(signal);
    uint64_t mask = guest_block_signals();
    bool is_locked = lock_take(&changing, PATIENCE_MS);
    if (wanted.sa_handler != SIG_DFL)
        choice_claim(signal);
    if (choice_must_leave(signal) && !choice_is_in_use(signal) && !mask_has_hidden(signal))
        sampling_signals &= ~signal_bit(signal);
    believed[signal] = wanted;
    int result = install(signal);
    if (result != 0)
        believed[signal] = *before;
    if (usual != choice_usual())
        reinstall_handlers();
    if (is_locked)
        lock_release(&changing);
    guest_set_mask(mask);
    return result;
}

int signals_set_action(int signal, const struct sigaction *action, struct sigaction *old)
{
    struct sigaction before;
    if (real_functions()->sigaction(signal, NULL, &before) != 0)
        return -1;
    if (is_ours(&before) || (is_function(&before) && before.sa_handler == believed[signal].sa_handler))
        before = believed[signal];
    if (action && (process_is_profiled() ? change_action(signal, action, &before)
                                         : real_functions()->sigaction(signal, action, NULL)) != 0)
        return -1;
    if (old) {
        *old = before;
        real_mark_initialized(old, sizeof *old);
    }
    return 0;
}

void actions_mind_stack(size_t size)
{
    enum { ROOM_FOR_HANDLERS = 768 };
    bool is_cramped = size < 2 * signal_frame_size + ROOM_FOR_HANDLERS;
    if (program_has_stack && (program_stack_is_cramped || !is_cramped))
        return;
    uint64_t mask = guest_block_signals();
    if (lock_take(&changing, PATIENCE_MS)) {
        program_has_stack = true;
        program_stack_is_cramped |= is_cramped;
        for (int signal = 1; signal < NSIG; signal++)
            if (sampling_signals & signal_bit(signal))
                install(signal);
        if (is_cramped)
            reinstall_handlers();
        lock_release(&changing);
    }
    guest_set_mask(mask);
}

void actions_show_ignored(bool shown)
{
    for (int signal = 1; signal < NSIG; signal++) {
        if (!(sampling_signals & signal_bit(signal)) || believed[signal].sa_handler != SIG_IGN)
            continue;
        if (shown)
            __sigaction(signal, &believed[signal], NULL);
        else
            install(signal);
    }
}
