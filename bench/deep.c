// Usage: deep MILLIONS DEPTH. That many million steps of arithmetic, under a recursion that deep.
#include <stdlib.h>

static volatile unsigned long sink;

static __attribute__((noinline)) void descend(long depth, long steps)
{
    if (depth > 0) {
        descend(depth - 1, steps);
        sink++; // Keeps the frame.
        return;
    }
    unsigned long x = sink;
    while (steps-- > 0)
        x = (x ^ x >> 29) * 0xbf58476d1ce4e5b9 + 1;
    sink = x;
}

int main(int argc, char **argv)
{
    if (argc == 3)
        descend(strtol(argv[2], NULL, 10), 1000000 * strtol(argv[1], NULL, 10));
    return 0;
}
