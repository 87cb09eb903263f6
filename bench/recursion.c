// Usage: recursion N. Nearly nothing but calls: the worst case for a profiler that counts them.
#include <stdio.h>
#include <stdlib.h>

static volatile long one = 1;

static __attribute__((noinline)) long fibonacci(int n)
{
    if (n < 2)
        return n;
    long sum = fibonacci(n - 1) + fibonacci(n - 2);
    return sum * one; // Keeps the compiler from turning the second call into a loop.
}

int main(int argc, char **argv)
{
    printf("%ld\n", fibonacci(argc > 1 ? (int)strtol(argv[1], NULL, 10) : 37));
    return 0;
}
