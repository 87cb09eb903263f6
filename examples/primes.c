// Counts primes in two ranges with one shared test, and times both parts itself.
//
// count_small makes 99% of the calls to is_prime, but count_large asks the hard questions and takes most of
// the time. A profiler that shares out time by call count blames count_small; hprof agrees with the clock.
#include <stdbool.h>
#include <stdio.h>
#include <time.h>

static bool is_prime(long number)
{
    for (long divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0)
            return false;
    return number > 1;
}

static int count_small(void)
{
    int primes = 0;
    for (long number = 0; number < 500000; number++)
        primes += is_prime(number);
    return primes;
}

static int count_large(void)
{
    const long first = 1000000000000;
    int primes = 0;
    for (long number = first; number < first + 5000; number++)
        primes += is_prime(number);
    return primes;
}

static double cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

int main(void)
{
    double start = cpu_seconds();
    int small = count_small();
    double middle = cpu_seconds();
    int large = count_large();
    double end = cpu_seconds();

    printf("count_small: %5d primes in %.2f s\n", small, middle - start);
    printf("count_large: %5d primes in %.2f s\n", large, end - middle);
    return 0;
}
