// Compiled twice into one program, the second time with -DSECOND: clones, a cold part, OpenMP, namesakes.
#include <stdlib.h>

extern volatile int sink;
int second(int x);

#ifdef SECOND
volatile int sink;

static __attribute__((noinline)) int namesake(int x)
{
    return sink = x + sink;
}

int twin(int count)
{
    for (int i = 0; i < count; i++)
        sink = sink * i + 3;
    return sink;
}

int other_twin(int count)
{
    for (int i = 0; i < count; i++)
        sink = sink * i + 3;
    return sink;
}

int second(int x)
{
    return namesake(x) + 1;
}
#else
static __attribute__((noinline)) int namesake(int x)
{
    return sink = x * sink;
}

static __attribute__((noinline)) int scale(int x, int factor)
{
    for (int i = 0; i < factor; i++)
        sink = x;
    return sink;
}

__attribute__((noinline)) int checked(int x)
{
    if (sink == -x)
        abort();
    return x + 1;
}

__attribute__((noinline)) void spread(int count)
{
#pragma omp parallel for
    for (int i = 0; i < count; i++)
        sink = i;
}

int main(int argc, char **argv)
{
    (void)argv;
    spread(argc);
    return scale(argc, 1000) + checked(argc) + namesake(argc) + second(argc);
}
#endif
