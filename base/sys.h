// sys.h: raw system calls. Signal-safe: they leave errno alone, are no cancellation points, and cannot be
// replaced by the program. A failure is returned as -errno.
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>

#if defined __x86_64__
#include "base/x86_64/syscall.h"
#elif defined __aarch64__
#include "base/aarch64/syscall.h"
#endif

// Newer than the kernel headers of old systems. Both CPUs have the same number.
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif

#define SYS_PADDED(number, a, b, c, d, e, f, ...) \
    sys_call6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
// SYS(close, fd)
#define SYS(name, ...) SYS_PADDED(SYS_##name, ##__VA_ARGS__, 0, 0, 0, 0, 0, 0)

#define NS_PER_SECOND UINT64_C(1000000000)
#define NS_PER_MS UINT64_C(1000000)

static inline bool sys_failed(long result)
{
    return (unsigned long)result > -4096UL;
}

// Takes back a blocked signal that the caller's own work raised.
static inline void sys_drop_signal(int signal)
{
    uint64_t wanted = UINT64_C(1) << (signal - 1);
    SYS(rt_sigtimedwait, &wanted, 0, (&(struct timespec){0, 0}), sizeof wanted);
}

// The CPU clock of any process, and of a thread of the caller's.
static inline clockid_t sys_process_clock(int pid)
{
    return (clockid_t)(~(unsigned)pid << 3 | 2);
}

static inline clockid_t sys_thread_clock(int tid)
{
    return (clockid_t)(~(unsigned)tid << 3 | 6);
}

// 0 if the clock is gone, as a finished thread's is.
static inline uint64_t sys_clock_ns(clockid_t clock)
{
    struct timespec now = {0, 0};
    SYS(clock_gettime, clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}
