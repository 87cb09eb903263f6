// A program to compare with itself. Usage: edits MILLISECONDS_IN_CALLEE MILLISECONDS_ASLEEP
#include "burn.h"

#include <stdlib.h>
#include <unistd.h>

__attribute__((noinline)) static void callee(long ms)
{
    BURN((double)ms);
}

__attribute__((noinline)) static void caller(long ms)
{
    callee(ms);
    sink++;
}

// Optimised, this is inlined into main.
static inline void helper(void)
{
    BURN(60);
}

// Optimised, this is inlined where it is called by name, and so only its calls by pointer are counted.
static inline void step(void)
{
    for (int i = 0; i < 3000; i++)
        sink++;
}

int main(int argc, char **argv)
{
    void (*volatile by_pointer)(void) = step;
    if (argc < 3)
        return 2;
    caller(atol(argv[1]));
    helper();
    for (int i = 0; i < 1000; i++) {
        step();
        by_pointer();
    }
    usleep(1000 * (useconds_t)atol(argv[2]));
    return 0;
}
