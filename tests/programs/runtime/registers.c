// Arguments in every kind of register must pass the hook, on its first call from a site and on later ones,
// and a computation must give one result however often samples interrupt it.
#include "workload.h"

#include <fenv.h>
#include <stdarg.h>

typedef double wide __attribute__((vector_size(
#if defined __AVX512F__
    64
#elif defined __AVX__
    32
#else
    16
#endif
    )));

struct large {
    long words[6];
};

DISTINCT static void integers(long a, long b, long c, long d, long e, long f, long g, long h, long i)
{
    CHECK(a == 1 && b == 2 && c == 3 && d == 4 && e == 5 && f == 6 && g == 7 && h == 8 && i == 9);
}

DISTINCT static void reals(double a, float b, double c, double d, double e, double f, double g, double h)
{
    CHECK(a == 1 && b == 2 && c == 3 && d == 4 && e == 5 && f == 6 && g == 7 && h == 8);
}

DISTINCT static wide vectors(wide a, wide b, wide c, wide d, wide e, wide f, wide g, wide h)
{
    __asm__ volatile(""); // Or clang would make one call serve for all.
    EFFECT();
    return a + b + c + d + e + f + g + h;
}

DISTINCT static double variadic(int count, ...)
{
    va_list list;
    double sum = 0;
    va_start(list, count);
    while (count--)
        sum += va_arg(list, double);
    va_end(list);
    return sum;
}

DISTINCT static struct large returned_in_memory(long seed)
{
    EFFECT();
    return (struct large){{seed, [5] = seed + 5}};
}

// gcc realigns this frame, and reaches the arguments on the stack through a scratch register.
DISTINCT static long realigned(long size, long b, long c, long d, long e, long f, long g, long h)
{
    _Alignas(128) volatile char aligned[128];
    volatile char variable[size];
    aligned[0] = variable[0] = 0;
    return aligned[0] + variable[0] + b + c + d + e + f + g + h;
}

DISTINCT static long enclosing(long captured)
{
#ifdef __clang__
    EFFECT();
    return captured + 1;
#else
    DISTINCT long nested(long added)
    {
        return captured + added;
    }
    return nested(1);
#endif
}

static long one = 1; // Not constant, so that no call is specialised.

#define CALL_ALL()                                                                            \
    integers(one, one + 1, one + 2, one + 3, one + 4, one + 5, one + 6, one + 7, one + 8);    \
    reals(real, (float)real + 1, real + 2, real + 3, real + 4, real + 5, real + 6, real + 7); \
    sum = vectors(ones, ones, ones, ones, ones, ones, ones, ones);                            \
    CHECK(sum[0] == 8 && sum[sizeof sum / sizeof sum[0] - 1] == 8);                           \
    CHECK(variadic(3, real, 2.0, 4.0) == 7);                                                  \
    CHECK(returned_in_memory(one).words[5] == 6);                                             \
    CHECK(realigned(one, one, one, one, one, one, one, one) == 7);                            \
    CHECK(enclosing(one) == 2);
#define FIVE_TIMES(code) code code code code code

// 25 sites for each function.
DISTINCT static void call_all(void)
{
    HIDE(one);
    double real = (double)one;
    wide ones = (wide){0} + real, sum;
    FIVE_TIMES(FIVE_TIMES(CALL_ALL()))
}

DISTINCT static double iterate(void)
{
    wide value = {0};
    long double extended = 0;
    unsigned long bits = one;
    for (int i = 0; i < 20000; i++) {
        bits = bits * 6364136223846793005 + 1;
        value = value * 0.999 + (double)(bits >> 60);
        extended += value[0];
    }
    return value[sizeof value / sizeof value[0] - 1] + (double)extended;
}

int main(void)
{
    for (int i = 0; i < 10000; i++) // Enough for the hooks' calls to be rewritten.
        call_all();
    fesetround(FE_UPWARD);
    double expected = iterate();
    REPEAT_FOR(100, EFFECT(); CHECK(iterate() == expected));
    CHECK(fegetround() == FE_UPWARD);
    return 0;
}
