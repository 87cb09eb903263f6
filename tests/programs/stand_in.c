// stand_in MODE: what the tests of `hprof run` need of a program.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__attribute__((noinline)) static void step(void)
{
    __asm__ volatile("");
}

static void take_steps(int count)
{
    for (int i = 0; i < count; i++)
        step();
}

// Real-time signals queue, so one that is delivered twice is counted twice. The higher one is taken last.
static int count_signals(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGRTMIN);
    sigaddset(&set, SIGRTMIN + 1);
    sigprocmask(SIG_BLOCK, &set, NULL);
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    int count = 0;
    for (int number; (number = sigwaitinfo(&set, NULL)) != SIGRTMIN + 1;)
        count += number == SIGRTMIN;
    return count;
}

// The child saves once, by a failed exec, before the parent ends, and again when standard input closes.
static int outlive_parent(void)
{
    int saved[2];
    char byte;
    if (pipe(saved) != 0)
        return 1;
    if (fork() != 0)
        return read(saved[0], &byte, 1) != 1;
    take_steps(20);
    execl("/", "/", NULL);
    if (write(saved[1], "", 1) != 1 || read(STDIN_FILENO, &byte, 1) != 0)
        return 1;
    take_steps(300);
    return 0;
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    take_steps(7);
    if (strcmp(mode, "count") == 0)
        return count_signals();
    if (strcmp(mode, "daemon") == 0)
        return outlive_parent();
    if (strcmp(mode, "wait") == 0) {
        dprintf(STDOUT_FILENO, "%d\n", getpid());
        for (;;)
            pause();
    }
    return 0;
}
