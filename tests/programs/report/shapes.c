// The shapes that optimisers give to functions: clones, split parts, inlined copies and jumps for calls.
// With an argument, each also burns CPU time for that many milliseconds.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifdef __clang__
#define KEEP __attribute__((noinline))
#else
#define KEEP __attribute__((noipa))
#endif

static volatile long sink;
static long burn_ms;

#define BURN()                                                                      \
    for (clock_t end = clock() + burn_ms * (CLOCKS_PER_SEC / 1000); clock() < end;) \
        for (int turn = 0; turn < 50000; turn++)                                    \
    sink++

long namesake_caller(void);

KEEP static long helper(void)
{
    return ++sink;
}

struct parcel {
    long id, grams, spare[6];
};

__attribute__((noinline)) static long cloned(const struct parcel *parcel, long factor)
{
    return sink += parcel->grams * factor;
}

// gcc makes the test a head, which it inlines, and the rest split.part.0.
long split(long n)
{
    if (__builtin_expect(n % 4 != 0, 1))
        return n;
    for (int i = 0; i < 3; i++) {
        fprintf(stdout, "%ld %ld %ld\n", n, sink, sink * n);
        fprintf(stdout, "%ld %ld %ld\n", n + 1, sink, sink / (n + 1));
        fprintf(stdout, "%ld %ld %ld\n", n + 2, sink, sink - n);
        fprintf(stdout, "%ld %ld %ld\n", n + 3, sink, sink + n);
    }
    return sink;
}

long (*volatile split_by_pointer)(long) = split;

KEEP long under_inlined(void)
{
    return ++sink;
}

static inline __attribute__((always_inline)) void inlined(void)
{
    BURN();
    sink += under_inlined();
}

KEEP void container(void)
{
    for (int i = 0; i < 2; i++)
        inlined();
    sink++;
}

KEEP long last_stop(long n)
{
    BURN();
    return sink += n;
}

KEEP long second_stop(long n)
{
    return last_stop(n + sink);
}

KEEP long first_stop(long n)
{
    return second_stop(n + sink);
}

KEEP long is_odd(long n);

KEEP long is_even(long n)
{
    sink += n ? is_odd(n - 1) : 1;
    return sink++;
}

KEEP long is_odd(long n)
{
    sink += n ? is_even(n - 1) : 0;
    return sink++;
}

int main(int argc, char **argv)
{
    burn_ms = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    struct parcel parcel = {.grams = argc};
    for (long i = 0; i < 12; i++)
        sink += cloned(&parcel, 7) + split_by_pointer(i);
    sink += split(4L * argc);
    sink += split(8L * argc);
    for (int i = 0; i < 3; i++)
        sink += helper();
    sink += namesake_caller();
    container();
    for (int i = 0; i < 2; i++)
        sink += first_stop(i);
    sink += is_even(10);
    return 0;
}
