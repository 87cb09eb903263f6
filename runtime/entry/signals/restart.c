// Of the signals that end a system call's wait together, the first decides whether the call restarts. The
// sampling signal comes first, since it is sent to the thread, and it must have SA_RESTART. So a handler of
// the program's without that flag would run, and the call would then go back to waiting.
//
// A call that is set to restart cannot be told from one that is about to start. So only a call that would
// wait is ended, which is also what the program's signal would have done to it a moment later.
#include "base/sys.h"
#include "runtime/entry/signals/parts.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/wait.h>

static bool descriptor_would_wait(int fd, short events)
{
    long flags = SYS(fcntl, fd, F_GETFL);
    struct pollfd wanted = {.fd = fd, .events = events};
    return flags >= 0 && !(flags & O_NONBLOCK) &&
           SYS(ppoll, &wanted, 1, (&(struct timespec){0, 0}), 0, 0) == 0;
}

// For a lock or a child, whether the call is allowed to wait.
static bool call_would_wait(struct system_call call)
{
    int first = call.arguments[0], second = call.arguments[1];
    int third = call.arguments[2], fourth = call.arguments[3];
    switch (call.number) {
    case SYS_read:
    case SYS_readv:
    case SYS_accept:
    case SYS_accept4:
    case SYS_mq_timedreceive:
        return descriptor_would_wait(first, POLLIN);
    case SYS_write:
    case SYS_writev:
    case SYS_connect:
    case SYS_mq_timedsend:
        return descriptor_would_wait(first, POLLOUT);
    case SYS_recvfrom:
    case SYS_recvmmsg:
        return !(fourth & MSG_DONTWAIT) && descriptor_would_wait(first, POLLIN);
    case SYS_sendto:
    case SYS_sendmmsg:
        return !(fourth & MSG_DONTWAIT) && descriptor_would_wait(first, POLLOUT);
    case SYS_recvmsg:
        return !(third & MSG_DONTWAIT) && descriptor_would_wait(first, POLLIN);
    case SYS_sendmsg:
        return !(third & MSG_DONTWAIT) && descriptor_would_wait(first, POLLOUT);
    case SYS_wait4:
        return !(third & WNOHANG);
    case SYS_waitid:
        return !(fourth & WNOHANG);
    case SYS_flock:
        return second == LOCK_SH || second == LOCK_EX;
    case SYS_fcntl:
        return second == F_SETLKW || second == F_OFD_SETLKW;
    case SYS_futex:
        return (second & FUTEX_CMD_MASK) == FUTEX_WAIT || (second & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET;
    default:
        return false;
    }
}

static bool interruption_is_pending(ucontext_t *context)
{
    uint64_t pending = 0;
    SYS(rt_sigpending, &pending, sizeof pending);
    for (pending &= ~*mask_bits(&context->uc_sigmask); pending; pending &= pending - 1)
        if (actions_interrupts(__builtin_ctzll(pending) + 1))
            return true;
    return false;
}

// Byte by byte: memcmp becomes one wide load, which could reach past the end of the mapped code.
static bool is_at_system_call(const ucontext_t *context)
{
    const char *code = (const char *)cpu_register(context, CPU_PC);
    for (size_t i = 0; i < CPU_SYSTEM_CALL_SIZE; i++)
        if (code[i] != CPU_SYSTEM_CALL[i])
            return false;
    return true;
}

void restart_cancel_if_interrupted(ucontext_t *context)
{
    if (cpu_may_be_restarting(context) && interruption_is_pending(context) && is_at_system_call(context) &&
        call_would_wait(cpu_system_call(context)))
        cpu_skip_system_call(context, -EINTR);
}
