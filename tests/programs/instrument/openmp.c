// Four threads share a loop in fixed parts, so that every run executes the same instructions.
#include <stdio.h>

__attribute__((noinline)) static long steps(long number)
{
    long count = 0;
    for (; number > 1; count++)
        number = number % 2 ? 3 * number + 1 : number / 2;
    return count;
}

int main(void)
{
    static long counts[20000];
#pragma omp parallel for schedule(static) num_threads(4)
    for (long i = 0; i < 20000; i++)
        counts[i] = steps(i);
    printf("%ld %ld\n", counts[27], counts[19999]);
    return 0;
}
