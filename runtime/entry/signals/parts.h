// parts.h: what the files of this folder need from each other.
#pragma once
#include "runtime/entry/signals/signals.h"

// A signal of the program's own, on the number that we sample with. True if the program has it blocked, in
// which case it has been put back to wait.
bool mask_defers(int signal, siginfo_t *info, ucontext_t *context);
// Raises a signal again as it came, at this thread.
void signal_resend(int signal, siginfo_t *info);
// The program has set a signal stack, which a sample may not fit on.
void actions_mind_stack(size_t size);
// Ignores the sampling signal if the program does, or handles it again.
void actions_show_ignored(bool shown);

// Not libc's functions, which a sanitizer may have replaced.
static inline uint64_t *mask_bits(sigset_t *set)
{
    return (uint64_t *)set;
}

static inline bool mask_has(const sigset_t *set, int signal)
{
    return *(const uint64_t *)set >> (signal - 1) & 1;
}
