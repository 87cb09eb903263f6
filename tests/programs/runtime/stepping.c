// Has a signal strike at each instruction of two hot functions' entries in turn, by single steps. Its handler
// must find the interrupted code's callers, and the functions their arguments. Prints how often each was
// called.
#include "workload.h"

#include <execinfo.h>
#include <signal.h>
#include <ucontext.h>

#define UNCOUNTED __attribute__((no_instrument_function))

enum { TRAP_FLAG = 0x100, WARM_UP = 10000, STEPS = 100 };

static volatile int steps_left, strikes;
static volatile long one = 1;
static void *outer_return;

DISTINCT static long plain(long value)
{
    return value + one;
}

// gcc keeps the address of the last argument in r10.
DISTINCT static long realigned(long size, long b, long c, long d, long e, long f, long g)
{
    _Alignas(128) volatile char aligned[128];
    volatile char variable[size];
    aligned[0] = variable[0] = 0;
    return aligned[0] + variable[0] + b + c + d + e + f + g;
}

UNCOUNTED static void on_step(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    (void)info;
    greg_t *flags = &((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL];
    *flags |= TRAP_FLAG;
    if (steps_left-- == 0) {
        *flags &= ~TRAP_FLAG;
        raise(SIGUSR1); // Blocked until this returns.
    }
}

UNCOUNTED static void on_strike(int signal)
{
    (void)signal;
    void *frames[32];
    int count = backtrace(frames, 32);
    while (count && frames[count - 1] != outer_return)
        count--;
    CHECK(count);
    strikes++;
}

UNCOUNTED DISTINCT static long call_both(int steps)
{
    outer_return = __builtin_return_address(0);
    steps_left = steps;
    long calls = 0;
    if (steps >= 0)
        __asm__ volatile("int3");
    do {
        CHECK(plain(one) == 2 && realigned(one, one, one, one, one, one, one) == 6);
        calls++;
    } while (steps_left >= 0);
    return calls;
}

int main(void)
{
    struct sigaction action = {.sa_sigaction = on_step, .sa_flags = SA_SIGINFO};
    sigaddset(&action.sa_mask, SIGUSR1);
    sigaction(SIGTRAP, &action, NULL);
    signal(SIGUSR1, on_strike);
    long calls = 0;
    for (int steps = -WARM_UP; steps < STEPS; steps++)
        calls += call_both(steps);
    CHECK(strikes == STEPS);
    printf("%ld\n", calls);
}
