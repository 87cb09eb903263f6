// crash.h: which signals mean that a process failed. A parent may dismiss its workers with the others.
#pragma once
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

static inline bool signal_is_crash(uint32_t signal)
{
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGABRT || signal == SIGFPE ||
           signal == SIGILL || signal == SIGKILL || signal == SIGXCPU;
}
