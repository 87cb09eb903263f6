// The child shares hprof's process group, so a signal to the group (Ctrl-C, timeout, a grader) reaches it
// directly, and passing that on would deliver it twice. The kernel does not say whom a signal was addressed
// to. So an idle process, the witness, also stands in the group: what it got too was meant for the group.
#include "analyzer/record/child.h"
#include "analyzer/observe/observer.h"
#include "analyzer/record/family.h"
#include "analyzer/record/outside.h"
#include "analyzer/util/memory.h"
#include "base/sys.h"
#include "gmon/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

static bool cannot_start(struct error *err)
{
    error_set(err, "cannot start a process: %s; see ulimit -a", strerror(errno));
    err->status = STATUS_RUN_FAILED;
    return false;
}

static sigset_t only(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

// Whoever signals hprof by name must miss the witness.
static void rename_witness(char **command)
{
    while (command[1])
        command++;
    memset(program_invocation_name, 0, (size_t)(strchr(*command, 0) - program_invocation_name));
    prctl(PR_SET_NAME, "signal-witness");
}

static _Noreturn void be_witness(int socket)
{
    unsigned char number;
    while (TEMP_FAILURE_RETRY(read(socket, &number, 1)) == 1) {
        sigset_t set = only(number);
        bool got = sigtimedwait(&set, NULL, &(struct timespec){0}) == number;
        send(socket, &got, 1, MSG_NOSIGNAL);
    }
    _exit(0);
}

static bool witness_got(const struct supervisor *supervisor, unsigned char number)
{
    bool got = false;
    return send(supervisor->witness_socket, &number, 1, MSG_NOSIGNAL) == 1 &&
           TEMP_FAILURE_RETRY(read(supervisor->witness_socket, &got, 1)) == 1 && got;
}

// The signals of job control are left alone, so that the shell sees the job stop.
static void hold_signals(struct supervisor *supervisor)
{
    static const int numbers[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGABRT,   SIGUSR1, SIGUSR2,  SIGPIPE, SIGALRM,
                                  SIGTERM, SIGXCPU, SIGXFSZ, SIGVTALRM, SIGPROF, SIGWINCH, SIGPWR};
    supervisor->awaited = only(SIGCHLD);
    for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
        sigaddset(&supervisor->awaited, numbers[i]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        sigaddset(&supervisor->awaited, number);
    sigprocmask(SIG_BLOCK, &supervisor->awaited, &supervisor->inherited_mask);
    // If it were ignored, the kernel would discard the child's status.
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &supervisor->inherited_sigchld);
}

bool supervisor_start(struct supervisor *supervisor, char **command, struct error *err)
{
    hold_signals(supervisor);
    supervisor->outside = NULL;
    supervisor->gate = -1;
    supervisor->input = STDIN_FILENO;
    supervisor->output = STDOUT_FILENO;
    supervisor->errors = STDERR_FILENO;
    getrlimit(RLIMIT_NOFILE, &supervisor->inherited_files);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return cannot_start(err);
    supervisor->witness = fork();
    if (supervisor->witness == 0) {
        close(ends[0]);
        rename_witness(command);
        be_witness(ends[1]);
    }
    close(ends[1]);
    supervisor->witness_socket = ends[0];
    return supervisor->witness > 0 || cannot_start(err);
}

void supervisor_stop(struct supervisor *supervisor)
{
    close(supervisor->witness_socket);
    kill(supervisor->witness, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(supervisor->witness, NULL, 0));
}

pid_t child_fork(const struct supervisor *supervisor)
{
    pid_t parent = getpid(), pid = fork();
    if (pid != 0)
        return pid;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        raise(SIGKILL);
    sigaction(SIGCHLD, &supervisor->inherited_sigchld, NULL);
    sigprocmask(SIG_SETMASK, &supervisor->inherited_mask, NULL);
    return 0;
}

bool child_cannot_execute(const char *name, int failure, struct error *err)
{
    bool exists = access(name, F_OK) == 0, is_searched = !strchr(name, '/');
    if (file_kind_of(name) == FILE_SOURCE)
        error_set(err, "%s: is a source file; compile it with -g -pg, and name the program that results",
                  name);
    else if (failure == ENOENT && exists && is_searched)
        error_set(err, "%s: not found on PATH; for the one in this folder, write ./%s", name, name);
    else if (failure == ENOENT && exists)
        error_set(err, "%s: its interpreter is missing; check its #! line, or build it on this machine",
                  name);
    else if (failure == ENOENT)
        error_set(err, "%s: not found; check the name, and that the program was built", name);
    else
        error_set(err, "%s: cannot be run: %s%s", name, strerror(failure),
                  failure == EACCES ? "; name the compiled program, and check its mode with ls -l" : "");
    err->status = failure == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
    return false;
}

bool child_execute(const struct supervisor *supervisor, char **command, pid_t *pid, struct error *err)
{
    int ends[2], failure;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return cannot_start(err);
    AUTO_CLOSE int verdict = ends[0];
    *pid = child_fork(supervisor);
    if (*pid == 0) {
        dup2(supervisor->input, STDIN_FILENO);
        dup2(supervisor->output, STDOUT_FILENO);
        dup2(supervisor->errors, STDERR_FILENO);
        setrlimit(RLIMIT_NOFILE, &supervisor->inherited_files);
        outside_pass_gate(supervisor->gate);
        execvp(command[0], command);
        failure = errno;
        _exit(write(ends[1], &failure, sizeof failure) < 0 ? STATUS_RUN_FAILED : STATUS_CANNOT_EXECUTE);
    }
    close(ends[1]);
    if (*pid < 0)
        return cannot_start(err);
    if (TEMP_FAILURE_RETRY(read(verdict, &failure, sizeof failure)) != sizeof failure)
        return true;
    child_wait(supervisor, *pid);
    return child_cannot_execute(command[0], failure, err);
}

static bool asks_to_stop(int number)
{
    struct sigaction inherited;
    return (number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT) &&
           sigaction(number, NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN;
}

// False if no signal came in time.
static bool relay_signal(const struct supervisor *supervisor, const struct timespec *patience,
                         struct child_end *end)
{
    siginfo_t info;
    int number = sigtimedwait(&supervisor->awaited, &info, patience);
    if (number < 0 || number == SIGCHLD)
        return number >= 0;
    bool has_arrived = witness_got(supervisor, (unsigned char)number) && getpgid(end->pid) == getpgrp();
    // What the child sends to its parent is not for itself.
    if (info.si_pid == end->pid)
        return true;
    if (!has_arrived)
        kill(end->pid, number);
    if (asks_to_stop(number))
        end->interruption = number;
    return true;
}

static void await_end(const struct supervisor *supervisor, uint64_t deadline_ns, struct child_end *end)
{
    end->status = W_EXITCODE(STATUS_RUN_FAILED, 0);
    while (wait4(end->pid, &end->status, WNOHANG, &end->usage) == 0) {
        uint64_t now_ns = sys_clock_ns(CLOCK_MONOTONIC), left_ns = deadline_ns - now_ns;
        if (deadline_ns && now_ns >= deadline_ns) {
            family_end(end->pid);
            end->timed_out = true;
            deadline_ns = 0;
            continue;
        }
        struct timespec left = {(time_t)(left_ns / 1000000000), (long)(left_ns % 1000000000)};
        relay_signal(supervisor, deadline_ns ? &left : NULL, end);
    }
}

bool child_has_ended(const struct supervisor *supervisor, struct child_end *end)
{
    while (relay_signal(supervisor, &(struct timespec){0}, end))
        continue;
    return wait4(end->pid, &end->status, WNOHANG, &end->usage) != 0;
}

int child_wait(const struct supervisor *supervisor, pid_t pid)
{
    struct child_end end = {.pid = pid};
    await_end(supervisor, 0, &end);
    return end.status;
}

static int take_interruption(const struct supervisor *supervisor)
{
    for (int number = 1; number <= SIGTERM; number++) {
        sigset_t set = only(number);
        if (asks_to_stop(number) && sigtimedwait(&set, NULL, &(struct timespec){0}) == number) {
            witness_got(supervisor, (unsigned char)number);
            return number;
        }
    }
    return 0;
}

static bool run_to_its_end(const struct supervisor *supervisor, char **command, uint64_t timeout_ms,
                           struct child_end *out, struct error *err)
{
    int pending = take_interruption(supervisor);
    *out = (struct child_end){.status = W_EXITCODE(0, pending), .interruption = pending};
    if (pending)
        return true;
    uint64_t start_ns = sys_clock_ns(CLOCK_MONOTONIC);
    if (!child_execute(supervisor, command, &out->pid, err))
        return false;
    struct observer *observer = observer_start(out->pid);
    await_end(supervisor, timeout_ms ? start_ns + timeout_ms * 1000000 : 0, out);
    out->elapsed_ns = sys_clock_ns(CLOCK_MONOTONIC) - start_ns;
    observer_stop(observer);
    if (!out->interruption)
        out->interruption = take_interruption(supervisor);
    return true;
}

bool child_run(const struct supervisor *supervisor, char **command, uint64_t timeout_ms,
               struct child_end *out, struct error *err)
{
    struct outside outside = outside_begin(supervisor, command[0]);
    struct supervisor gated = *supervisor;
    gated.gate = outside.gate;
    bool ran = run_to_its_end(&gated, command, timeout_ms, out, err);
    outside_end(outside);
    return ran;
}

void child_end_alike(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        exit(WEXITSTATUS(wait_status));
    int number = WTERMSIG(wait_status);
    prctl(PR_SET_DUMPABLE, 0); // A core file of hprof would replace the program's.
    signal(number, SIG_DFL);
    sigset_t set = only(number);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    raise(number);
    exit(128 + number); // The first process of a container cannot signal itself to death.
}
