// pretend_counters COMMAND...: runs a command on a machine that seems to have hardware counters. A seccomp
// filter hands each request for one to this program, which answers with a task-clock event. Only the period
// given at opening is scaled: counts are in nanoseconds. It exits with 77 where the kernel cannot do this.
//   GHZ=1.5      the speed of the pretended CPU; 3 by default
//   DEAD=1       counters open but never count, as in some virtual machines
//   ONLY_CPU=0   they count on that CPU alone, as on a chip with two kinds of core
//   APPLE=1      they are refused without exclude_guest
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { UNSUPPORTED = 77 };

static double setting(const char *name, double otherwise)
{
    const char *text = getenv(name);
    return text ? strtod(text, NULL) : otherwise;
}

static int install_filter(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                        &(struct sock_fprog){sizeof rules / sizeof *rules, rules});
}

// Returns a descriptor, or -errno.
static int open_stand_in(struct perf_event_attr attr, const struct seccomp_notif *request)
{
    if (getenv("APPLE") && !attr.exclude_guest)
        return -EOPNOTSUPP;
    attr.type = PERF_TYPE_SOFTWARE;
    attr.config = getenv("DEAD") ? PERF_COUNT_SW_DUMMY : PERF_COUNT_SW_TASK_CLOCK;
    if (!attr.freq)
        attr.sample_period = (uint64_t)((double)attr.sample_period / setting("GHZ", 3));
    int task = request->data.args[1] ? (int)request->data.args[1] : (int)request->pid;
    int fd = (int)syscall(SYS_perf_event_open, &attr, task,
                          (int)setting("ONLY_CPU", (int)request->data.args[2]), -1, 0);
    return fd < 0 ? -errno : fd;
}

static void answer(int listener)
{
    struct seccomp_notif request = {0};
    struct perf_event_attr attr = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request) != 0)
        return;
    struct seccomp_notif_resp reply = {.id = request.id};
    process_vm_readv((pid_t)request.pid, &(struct iovec){&attr, sizeof attr}, 1,
                     &(struct iovec){(void *)request.data.args[0], sizeof attr}, 1, 0);
    if (attr.type != PERF_TYPE_HARDWARE) {
        reply.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    } else if ((reply.error = open_stand_in(attr, &request)) >= 0) {
        struct seccomp_notif_addfd gift = {
            .id = request.id, .srcfd = (uint32_t)reply.error, .newfd_flags = O_CLOEXEC};
        reply.val = ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD, &gift);
        reply.error = 0;
        close((int)gift.srcfd);
    }
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &reply);
}

int main(int argc, char **argv)
{
    int ends[2], number, status;
    if (argc < 2 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return 2;
    pid_t child = fork();
    close(ends[child ? 1 : 0]);
    if (child == 0) {
        number = install_filter();
        if (number >= 0 && write(ends[1], &number, sizeof number) > 0 && read(ends[1], &number, 1) > 0)
            execvp(argv[1], argv + 1);
        _exit(127);
    }
    if (read(ends[0], &number, sizeof number) <= 0)
        return UNSUPPORTED;
    int process = (int)syscall(SYS_pidfd_open, child, 0),
        listener = (int)syscall(SYS_pidfd_getfd, process, number, 0);
    if (listener < 0 || write(ends[0], "", 1) < 0)
        return UNSUPPORTED;
    for (struct pollfd fds[] = {{listener, POLLIN, 0}, {process, POLLIN, 0}};
         poll(fds, 2, -1) > 0 && !fds[1].revents;)
        answer(listener);
    waitpid(child, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
