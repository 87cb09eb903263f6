// Two callers of one function: one makes many cheap calls, the other one costly call.
#include <stdio.h>
#include <time.h>

static volatile long sink;

void work(long turns)
{
    for (long i = 0; i < turns; i++)
        sink++;
}

void many(void)
{
    for (int i = 0; i < 999; i++)
        work(1);
}

void once(void)
{
    work(80000000);
}

int main(void)
{
    many();
    clock_t start = clock();
    once();
    printf("%f\n", (double)(clock() - start) / CLOCKS_PER_SEC);
    return 0;
}
