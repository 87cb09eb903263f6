// Two pending signals of one number merge, so the runtime never shares a number that can. It tries the one
// that the user chose, then another that nothing uses, and last a real-time signal. Those queue, so that one
// can be shared; but only the timer can send it.
#include "base/sys.h"
#include "runtime/control/sampler.h"
#include "runtime/entry/signals/parts.h"

enum { CANDIDATES = 3, LAST_RESORT = 61 };
// A program that keeps changing to and from a mask that suits no signal would pay for the clocks each time.
enum { MOST_CHANGES = 32 };

static _Atomic uint64_t claimed;
static atomic_int users[NSIG];

static int candidate(int rank)
{
    int chosen = process.settings.signal;
    return (int[CANDIDATES]){chosen, chosen == SIGSTKFLT ? SIGURG : SIGSTKFLT, LAST_RESORT}[rank];
}

void choice_claim(int signal)
{
    claimed |= signal_bit(signal);
}

bool choice_must_leave(int signal)
{
    return signal != LAST_RESORT && claimed & signal_bit(signal);
}

bool choice_is_in_use(int signal)
{
    return users[signal];
}

int choice_usual(void)
{
    int rank = 0;
    while (choice_must_leave(candidate(rank)))
        rank++;
    return candidate(rank);
}

void choice_after_fork(void)
{
    for (int rank = 0; rank < CANDIDATES; rank++)
        users[candidate(rank)] = 0;
}

// The witnesses must tell whether the program believes the signal to be blocked.
static bool suits(int signal, uint64_t believed_mask)
{
    return !choice_must_leave(signal) &&
           ((believed_mask & signal_bit(signal)) != 0) == mask_is_blanket(believed_mask);
}

// A thread counts as a user before it looks, so that whoever claims the signal meanwhile sees it.
static int choose(uint64_t believed_mask, int unwanted)
{
    for (int rank = 0; rank < CANDIDATES; rank++) {
        int signal = candidate(rank);
        users[signal]++;
        if (signal != unwanted && suits(signal, believed_mask) && actions_take(signal, signal == LAST_RESORT))
            return signal;
        users[signal]--;
    }
    return 0;
}

// A sample that is pending would stay so once the signal is blocked, for sigwait to find.
static void drop_last_sample(const struct clocks *clocks)
{
    uint64_t wanted = signal_bit(clocks->signal);
    siginfo_t info = {0};
    if (SYS(rt_sigtimedwait, &wanted, &info, (&(struct timespec){0, 0}), sizeof wanted) > 0 &&
        !clocks_sent(clocks, &info))
        signal_put_back(clocks->signal, &info);
}

static void leave(struct clocks *clocks)
{
    if (!clocks->signal)
        return;
    sampler_flush();
    clocks_stop(clocks);
    drop_last_sample(clocks);
    users[clocks->signal]--;
    this_sampling()->former_signals |= signal_bit(clocks->signal);
    clocks->signal = 0;
}

uint64_t choice_settle(uint64_t believed_mask, int unwanted)
{
    struct sampling *sampling = this_sampling();
    struct clocks *clocks = &sampling->clocks;
    if (!clocks->signal || clocks->signal == unwanted || !suits(clocks->signal, believed_mask)) {
        leave(clocks);
        clocks->signal = sampling->signal_changes < MOST_CHANGES ? choose(believed_mask, unwanted) : 0;
        sampling->signal_changes += clocks->signal != 0;
        if (!clocks->signal)
            process.flags |= GMON_PROCESS_NO_SIGNAL_LEFT;
        else if (!this_thread->ended)
            clocks_start(clocks);
    }
    return clocks->signal ? mask_hide(believed_mask, clocks->signal) : believed_mask;
}

int signals_of_this_thread(void)
{
    return this_sampling() ? this_sampling()->clocks.signal : 0;
}

void signals_begin_thread(int hidden_signal, uint64_t *mask)
{
    if (hidden_signal && mask_is_blanket(*mask))
        *mask |= signal_bit(hidden_signal);
    if (this_sampling()) {
        stack_lend(this_sampling());
        this_sampling()->signal_changes = 0;
        *mask = choice_settle(*mask, 0);
    }
}

// It keeps its signal, since its mask goes on hiding that.
void signals_end_thread(void)
{
    if (signals_of_this_thread()) {
        drop_last_sample(&this_sampling()->clocks);
        users[signals_of_this_thread()]--;
        this_sampling()->signal_changes = MOST_CHANGES;
    }
}
