// What the parallel programs share. Each does ITEMS items of work, which take about 0.3 s on one thread.
#pragma once
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#ifdef __clang__
#define KEEP __attribute__((noinline))
#else
#define KEEP __attribute__((noipa))
#endif

enum { ITEMS = 2000, COST = 150000, TALLIES = 20000, MOST_THREADS = 64 };

#define WORK(steps)                             \
    do {                                        \
        unsigned long x_ = 1;                   \
        for (long i_ = 0; i_ < (steps); i_++) { \
            x_ = x_ * x_ + 1;                   \
            __asm__ volatile("" : "+r"(x_));    \
        }                                       \
    } while (0)

static const char *mode;
static atomic_flag busy = ATOMIC_FLAG_INIT;
static _Alignas(64) atomic_long counters[MOST_THREADS];

static inline int is(const char *name)
{
    return strcmp(mode, name) == 0;
}

// In mode "imbalance", the second of two threads gets three quarters.
static inline long items_of(long id, long threads)
{
    return is("imbalance")   ? ITEMS * (2 * id + 1) / (threads * threads)
           : is("long")      ? 15 * ITEMS / threads
           : is("redundant") ? ITEMS
                             : ITEMS / threads;
}

KEEP void prepare(long items)
{
    WORK(items * COST);
}

KEEP void shade_rows(long rows)
{
    WORK(rows * COST);
}

KEEP void spin_lock(void)
{
    while (atomic_flag_test_and_set(&busy))
        ;
}

KEEP void tally(long id)
{
    for (int i = 0; i < TALLIES; i++)
        counters[id]++;
}
