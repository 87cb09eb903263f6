// A thread has our signal stack whenever it has none of the program's, and the program sees none.
#include "base/sys.h"
#include "runtime/core/process.h"
#include "runtime/entry/signals/parts.h"

#include <errno.h>

void signals_lend_stack(struct thread *thread)
{
    stack_t now = {0}, ours = {.ss_sp = thread->signal_stack, .ss_size = sizeof thread->signal_stack};
    if (SYS(sigaltstack, 0, &now) == 0 && now.ss_flags & SS_DISABLE)
        SYS(sigaltstack, &ours, 0);
}

int signals_set_stack(const stack_t *stack, stack_t *old)
{
    struct thread *thread = this_thread;
    bool disables = stack && stack->ss_flags & SS_DISABLE;
    if (stack && !disables && process_is_profiled())
        actions_mind_stack(stack->ss_size);
    long result = SYS(sigaltstack, stack, old);
    if (result != 0) {
        errno = (int)-result;
        return -1;
    }
    if (thread && old && old->ss_sp == thread->signal_stack)
        *old = (stack_t){.ss_flags = SS_DISABLE};
    if (thread && disables)
        signals_lend_stack(thread);
    return 0;
}
