// parts.h: what the files of this folder need from each other.
#pragma once
#include "runtime/control/threads.h"
#include "runtime/entry/signals/signals.h"

// ---- choice.c: which signal each thread is sampled with

// The program has taken an interest in a signal, so threads leave it if they can.
void choice_claim(int signal);
bool choice_must_leave(int signal);
bool choice_is_in_use(int signal);
int choice_usual(void); // For a new thread.
void choice_after_fork(void);
// Inside the runtime: gives the calling thread a signal that suits the mask that the program believes in, and
// is not `unwanted`. Returns the real mask to go with it.
uint64_t choice_settle(uint64_t believed_mask, int unwanted);

// ---- mask.c

// A mask that blocks both of these was made by filling a set: no program has a reason to name the two
// together.
enum { SPARE_REAL_TIME_SIGNAL = 62 };
#define MASK_WITNESSES (signal_bit(SIGXFSZ) | signal_bit(SPARE_REAL_TIME_SIGNAL))

static inline bool mask_is_blanket(uint64_t mask)
{
    return (mask & MASK_WITNESSES) == MASK_WITNESSES;
}

// Takes a sampling signal out of a mask.
uint64_t mask_hide(uint64_t mask, int signal);
// Whether that has ever been done, so that a mask which the program has saved may still lack the signal.
bool mask_has_hidden(int signal);
// In a handler, with signals blocked: moves the thread off a signal that the program has claimed.
void mask_catch_up(ucontext_t *context);
// There too, for a signal of the program's own. True if the program believes it to be blocked, in which case
// it now is, and has been put back to wait.
bool mask_defers(int signal, siginfo_t *info, ucontext_t *context);

// ---- actions.c

// Puts the sampling handler in front of whatever the program has set. False if that is not the default
// action, and the runtime has not been told to `share` the signal.
bool actions_take(int signal, bool share);
// Raises a signal again as it came: at this thread, or at the process if that is whom it was sent to.
void signal_resend(int signal, siginfo_t *info);
void signal_put_back(int signal, siginfo_t *info);
// The program has set a signal stack, which a sample may not fit on.
void actions_mind_stack(size_t size);
// Really ignores the sampling signals that the program ignores, or handles them again.
void actions_show_ignored(bool shown);
// Whether the program has a handler for the signal that makes a waiting system call fail with EINTR.
bool actions_interrupts(int signal);

// ---- restart.c

// In the sampling handler: fails the system call that the context would restart, if a pending signal of the
// program's would have done so.
void restart_cancel_if_interrupted(ucontext_t *context);

// ---- stack.c

extern size_t signal_frame_size;
void stack_start(void);
// Gives the thread a signal stack if it has none, so that a stack overflow leaves a profile.
void stack_lend(struct sampling *sampling);

typedef void signal_handler(int signal, siginfo_t *info, void *context);
// Calls a handler of the program's on the stack that it would have had.
void stack_call_handler(int signal, siginfo_t *info, void *context, signal_handler *handler);

// Not libc's functions, which a sanitizer may have replaced.
static inline uint64_t *mask_bits(sigset_t *set)
{
    return (uint64_t *)set;
}
