// Allocates one byte at a time from stacks that a profiler could take for one another.
#include <alloca.h>
#include <signal.h>
#include <stdlib.h>
#include <ucontext.h>

#define KEEP __attribute__((noinline))
static void *volatile last;
static volatile int sink;

KEEP void leaf(void)
{
    free(last = malloc(1));
    sink = 0;
}

KEEP void middle(int depth)
{
    depth ? middle(depth - 1) : leaf();
    sink = 1;
}

// Their frames are alike, so all that they call has the same addresses.
KEEP void left(void)
{
    middle(20);
    sink = 2;
}

KEEP void right(void)
{
    middle(20);
    sink = 3;
}

KEEP void variable(int size)
{
    last = alloca((size_t)size);
    middle(1);
    sink = 4;
}

KEEP void realigned(int size)
{
    _Alignas(64) volatile char aligned[64];
    volatile char variable_too[size];
    aligned[0] = variable_too[0] = 0;
    middle(1);
    sink = aligned[0] + variable_too[0];
}

// Every leaf of this tree has a stack of its own.
KEEP void branches(int depth)
{
    if (!depth) {
        leaf();
    } else {
        branches(depth - 1);
        branches(depth - 1);
        branches(depth - 1);
        branches(depth - 1);
    }
    sink = 5;
}

KEEP void handler(int number)
{
    middle(1);
    sink = number;
}

KEEP void signalled(void)
{
    sink = raise(SIGUSR1);
}

static ucontext_t outside, inside;

KEEP void coroutine(void)
{
    for (;;) {
        middle(1);
        swapcontext(&inside, &outside);
    }
}

int main(int argc, char **argv)
{
    static char stack[1 << 18];
    signal(SIGUSR1, handler);
    getcontext(&inside);
    inside.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&inside, coroutine, 0);
    for (int i = 0; i < 100; i++) {
        left();
        right();
        right();
        variable(16 + i % 3 * 16);
        realigned(1 + i % 2 * 100);
        realigned(1);
        signalled();
        swapcontext(&outside, &inside);
    }
    branches(8);
    if (argc > 1)
        for (int i = 0; i < 3; i++)
            middle((int)strtol(argv[1], NULL, 10));
    return 0;
}
