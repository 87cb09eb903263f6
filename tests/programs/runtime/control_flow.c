// Control that does not go by plain calls and returns.
#include "workload.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <ucontext.h>

DISTINCT static void unusual(void)
{
    WORK(15);
}

DISTINCT static void ordinary(void)
{
    WORK(100);
}

static sigjmp_buf landing;

DISTINCT static void jump_from(int depth)
{
    if (depth > 0)
        jump_from(depth - 1);
    else
        unusual();
    if (depth == 0)
        siglongjmp(landing, 1);
}

DISTINCT static void jumping(void)
{
    for (volatile int i = 0; i < 10; i++)
        if (!sigsetjmp(landing, 0))
            jump_from(4);
    ordinary();
}

static ucontext_t scheduler, task;

DISTINCT static void coroutine(void)
{
    for (;;) {
        unusual();
        swapcontext(&task, &scheduler);
    }
}

DISTINCT static void switching(void)
{
    enum { STACK_SIZE = 1 << 16 };
    CHECK(getcontext(&task) == 0);
    task.uc_stack = (stack_t){.ss_sp = malloc(STACK_SIZE), .ss_size = STACK_SIZE};
    makecontext(&task, coroutine, 0);
    for (int i = 0; i < 10; i++)
        swapcontext(&scheduler, &task);
    ordinary();
}

DISTINCT static void handler(int number)
{
    (void)number;
    unusual();
}

DISTINCT static void interrupted(void)
{
    for (int i = 0; i < 10; i++)
        raise(SIGUSR1);
}

DISTINCT static void signalled(void)
{
    struct sigaction action = {.sa_handler = handler};
    sigfillset(&action.sa_mask);
    CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
    interrupted();
    ordinary();
}

static volatile long alarms;

DISTINCT static void tick(void)
{
    EFFECT();
}

DISTINCT static void on_alarm(int number)
{
    (void)number;
    alarms++;
    tick();
}

// The handler often lands inside the hook, which it then enters again.
DISTINCT static void reentering(void)
{
    long ticks = 0;
    signal(SIGALRM, on_alarm);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL) == 0);
    for (; alarms < 1000; ticks++)
        tick();
    signal(SIGALRM, SIG_IGN);
    printf("%ld %ld\n", ticks, alarms);
}

DISTINCT static void descend(int depth)
{
    if (depth > 1)
        descend(depth - 1);
    else
        for (int i = 0; i < 60; i++) // A stack this deep is walked only 40 times a second.
            unusual();
    EFFECT();
}

DISTINCT static void above_recursion(void)
{
    descend(100000);
}

DISTINCT static void deep(void)
{
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur >= 8 << 20);
    above_recursion();
    ordinary();
}

#ifndef MUTUAL_DEPTH
#define MUTUAL_DEPTH 2
#endif

static void odd(int number);

DISTINCT static void even(int number)
{
    if (number > 0)
        odd(number - 1);
    else
        unusual();
}

DISTINCT static void odd(int number)
{
    even(number - 1);
}

DISTINCT static void mutual(void)
{
    for (int i = 0; i < 10; i++)
        even(MUTUAL_DEPTH);
    ordinary();
}

DISTINCT __attribute__((noreturn)) static void never_returns(void)
{
    for (int i = 0; i < 10; i++)
        unusual();
    exit(0);
}

// With no alignment between functions, this call's return address is the first byte of another function.
DISTINCT static void ends_with_call(void)
{
    never_returns();
}

DISTINCT static void last_instruction(void)
{
    ordinary();
    ends_with_call();
}

// Neither has unwind tables. The first keeps a frame pointer; the second fills it with a wild value.
void framed_loop(long turns);
void wild_loop(long turns);
#define ASSEMBLY(name, body)                                                                      \
    __asm__(".pushsection .text\n.globl " #name "\n.type " #name ", %function\n" #name ":\n" body \
            "\n.size " #name ", . - " #name "\n.popsection")
#ifdef __x86_64__
ASSEMBLY(framed_loop, "push %rbp; mov %rsp, %rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret");
ASSEMBLY(wild_loop, "push %rbp; 1: imul $0x1235678, %rdi, %rbp; dec %rdi; jnz 1b; pop %rbp; ret");
#else
ASSEMBLY(framed_loop,
         "stp x29, x30, [sp, -16]!; mov x29, sp; 1: subs x0, x0, 1; b.ne 1b; ldp x29, x30, [sp], 16; ret");
ASSEMBLY(wild_loop, "mov x1, x29; 1: lsl x29, x0, 24; subs x0, x0, 1; b.ne 1b; mov x29, x1; ret");
#endif

DISTINCT static void calls_framed(void)
{
    REPEAT_FOR(150, framed_loop(1000000));
}

DISTINCT static void calls_wild(void)
{
    REPEAT_FOR(150, wild_loop(1000000));
}

DISTINCT static void assembly(void)
{
    calls_framed();
    calls_wild();
}

// Ends in a jump where the compiler is allowed to make one.
DISTINCT static void forwarder(void)
{
    unusual();
}

DISTINCT static void tail_calling(void)
{
    for (int i = 0; i < 10; i++)
        forwarder();
    ordinary();
    EFFECT();
}

MAIN(SCENARIO(jumping), SCENARIO(switching), SCENARIO(signalled), SCENARIO(reentering), SCENARIO(deep),
     SCENARIO(mutual), SCENARIO(last_instruction), SCENARIO(assembly), SCENARIO(tail_calling))
