// Spends a known CPU time, all of it at the line that asks for it.
#pragma once
#include <time.h>

static volatile long sink;

static double thread_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

#define BURN(ms)                                              \
    for (double end = thread_ms() + (ms); thread_ms() < end;) \
        for (int turn = 0; turn < 50000; turn++)              \
    sink++
