// A thread has our signal stack whenever it has none of the program's. The program sees none, and its
// handlers do not run there.
#include "base/sys.h"
#include "runtime/entry/interpose/real.h"
#include "runtime/entry/signals/parts.h"

#include <errno.h>
#include <sys/auxv.h>

#ifndef AT_MINSIGSTKSZ
#define AT_MINSIGSTKSZ 51 // Missing from the headers of old systems.
#endif

size_t signal_frame_size;

void stack_start(void)
{
    enum { USUAL_FRAME_SIZE = 4608 };
    int saved_errno = errno;
    signal_frame_size = getauxval(AT_MINSIGSTKSZ) ?: USUAL_FRAME_SIZE;
    errno = saved_errno;
}

void stack_lend(struct sampling *sampling)
{
    stack_t now = {0}, ours = {.ss_sp = sampling->signal_stack, .ss_size = sizeof sampling->signal_stack};
    if (2 * signal_frame_size < ours.ss_size && SYS(sigaltstack, 0, &now) == 0 && now.ss_flags & SS_DISABLE)
        SYS(sigaltstack, &ours, 0);
}

int signals_set_stack(const stack_t *stack, stack_t *old)
{
    struct sampling *sampling = this_sampling();
    bool disables = stack && stack->ss_flags & SS_DISABLE;
    if (stack && !disables && process_is_profiled())
        actions_mind_stack(stack->ss_size);
    long result = SYS(sigaltstack, stack, old);
    if (result != 0) {
        errno = (int)-result;
        return -1;
    }
    if (old)
        real_mark_initialized(old, sizeof *old);
    if (sampling && old && old->ss_sp == sampling->signal_stack)
        *old = (stack_t){.ss_flags = SS_DISABLE};
    if (sampling && disables)
        stack_lend(sampling);
    return 0;
}

static bool is_on_lent_stack(uintptr_t address)
{
    return this_sampling() && address - (uintptr_t)this_sampling()->signal_stack < SIGNAL_STACK_SIZE;
}

struct handler_call {
    signal_handler *handler;
    int signal;
    siginfo_t *info;
    void *context;
    uint64_t mask;
};

// The signal's frame stays on our stack, so no other may be put there. Its return lends the stack again.
static void call_without_lent_stack(void *argument)
{
    struct handler_call *call = argument;
    SYS(sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, 0);
    guest_set_mask(call->mask);
    call->handler(call->signal, call->info, call->context);
}

// On a stack that is not the thread's own the handler stays where it is. Go has such stacks, too small for
// any handler; it finds ours by a system call, and counts on it.
__attribute__((noinline)) static void call_on_interrupted_stack(struct handler_call call)
{
    enum { STACK_ALIGNMENT = 16 };
    uintptr_t sp = cpu_register(call.context, CPU_SP);
    call.mask = guest_block_signals();
    struct stack_bounds *bounds = &this_thread->bounds;
    stack_bounds_extend(bounds, sp);
    if (sp >= bounds->low && sp < bounds->high) {
        cpu_call_on_stack(&call, call_without_lent_stack, (void *)((sp - CPU_RED_ZONE) & -STACK_ALIGNMENT));
    } else {
        guest_set_mask(call.mask);
        call.handler(call.signal, call.info, call.context);
    }
}

// The usual call is a jump, and adds no frame.
void stack_call_handler(int signal, siginfo_t *info, void *context, signal_handler *handler)
{
    if (is_on_lent_stack((uintptr_t)context) && !is_on_lent_stack(cpu_register(context, CPU_SP)))
        call_on_interrupted_stack((struct handler_call){handler, signal, info, context, 0});
    else
        handler(signal, info, context);
}
