// A handler without SA_RESTART ends a system call that waits, and one with it does not, even when the
// sampling signal arrives together with the program's. Also passes without a profiler.
#include "workload.h"

#include <errno.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>

static int empty[2], full[2], sockets[2];
static int answers[2]; // The caller writes here before its call, and in its handler.
static sem_t never_posted;
static char byte;
// The sender of the signals learns here that the call has ended. It is 0 while the call is being made.
static volatile int *has_returned;

HELPER void answer(int number)
{
    CHECK(write(answers[1], &number, 1) == 1);
}

HELPER bool is_in_state(pid_t process, char state)
{
    char path[40], text[200] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", process);
    int fd = open(path, O_RDONLY);
    CHECK(fd >= 0 && read(fd, text, sizeof text - 1) > 0 && close(fd) == 0);
    return strrchr(text, ')')[2] == state;
}

HELPER void await_state(pid_t process, char state)
{
    while (!is_in_state(process, state))
        usleep(1000);
}

// A stopped process takes both signals as it continues, and the one sent to its thread first. Returns whether
// the call ended, as against going back to sleep.
HELPER bool signals_end_the_call(pid_t caller)
{
    CHECK(read(answers[0], &byte, 1) == 1);
    await_state(caller, 'S');
    CHECK(kill(caller, SIGSTOP) == 0);
    await_state(caller, 'T');
    CHECK(syscall(SYS_tgkill, caller, caller, SIGURG) == 0 && kill(caller, SIGALRM) == 0);
    CHECK(kill(caller, SIGCONT) == 0 && read(answers[0], &byte, 1) == 1);
    await_state(caller, 'S');
    return *has_returned;
}

HELPER long wait_for_child(void)
{
    pid_t child = fork();
    if (child == 0) {
        CHECK(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0);
        for (answer(0);;)
            pause();
    }
    return waitpid(child, NULL, 0);
}

// Each call waits for ever.
HELPER long make_call(const char *name)
{
    if (strcmp(name, "wait") == 0)
        return wait_for_child();
    struct flock whole_file = {.l_type = F_WRLCK};
    int same_file = open("locked", O_RDWR);
    answer(0);
    return strcmp(name, "read") == 0    ? read(empty[0], &byte, 1)
           : strcmp(name, "write") == 0 ? write(full[1], &byte, 1)
           : strcmp(name, "recv") == 0  ? recv(sockets[0], &byte, 1, 0)
           : strcmp(name, "flock") == 0 ? flock(same_file, LOCK_EX)
           : strcmp(name, "fcntl") == 0 ? fcntl(same_file, F_SETLKW, &whole_file)
                                        : sem_wait(&never_posted);
}

HELPER bool is_interrupted(const char *name, int flags)
{
    *has_returned = 0;
    pid_t caller = fork();
    if (caller == 0) {
        CHECK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = answer, .sa_flags = flags}, NULL) == 0);
        CHECK(make_call(name) == -1 && errno == EINTR);
        for (*has_returned = 1;;)
            pause();
    }
    bool has_ended = signals_end_the_call(caller);
    CHECK(kill(caller, SIGKILL) == 0 && status_of(caller) == -SIGKILL);
    return has_ended;
}

int main(void)
{
    has_returned =
        mmap(NULL, sizeof *has_returned, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(pipe(empty) == 0 && pipe(full) == 0 && pipe(answers) == 0 && sem_init(&never_posted, 0, 0) == 0);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0);
    CHECK(fcntl(full[1], F_SETFL, O_NONBLOCK) == 0);
    while (write(full[1], &byte, 1) == 1)
        EFFECT();
    CHECK(fcntl(full[1], F_SETFL, 0) == 0);
    int file = open("locked", O_RDWR | O_CREAT, 0600);
    CHECK(flock(file, LOCK_EX) == 0 && fcntl(file, F_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0);

    static const char *const calls[] = {"read", "write", "recv", "flock", "fcntl", "wait", "sem_wait"};
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        bool without_restart = is_interrupted(calls[i], 0),
             with_restart = is_interrupted(calls[i], SA_RESTART);
        if (!without_restart || with_restart)
            printf("%s: %s\n", calls[i], with_restart ? "was not restarted" : "was not interrupted");
        fflush(stdout);
    }
}
