// A correct program with threads and signals, for sanitizers and Valgrind to find nothing in.
#include "workload.h"

#include <pthread.h>
#include <signal.h>

static volatile sig_atomic_t handled;

DISTINCT static void step(void)
{
    EFFECT();
}

DISTINCT static void *work(void *unused)
{
    for (int i = 0; i < 30000; i++)
        step();
    WORK(30);
    return unused;
}

DISTINCT static void handle(int number, siginfo_t *info, void *context)
{
    handled += context && info->si_signo == number;
}

int main(void)
{
    pthread_t thread;
    struct sigaction action = {.sa_sigaction = handle, .sa_flags = SA_SIGINFO}, old;
    sigset_t all, before;
    stack_t stack;
    CHECK(sigaction(SIGURG, &action, &old) == 0 && old.sa_handler == SIG_DFL);
    CHECK(sigaction(SIGUSR1, &action, &old) == 0 && signal(SIGPIPE, SIG_IGN) == SIG_DFL);
    CHECK(sigaltstack(NULL, &stack) == 0 && !(stack.ss_flags & SS_ONSTACK));
    sigfillset(&all);
    CHECK(pthread_sigmask(SIG_BLOCK, &all, &before) == 0 && !sigismember(&before, SIGURG));
    CHECK(pthread_create(&thread, NULL, work, NULL) == 0);
    CHECK(pthread_sigmask(SIG_SETMASK, &before, NULL) == 0 && raise(SIGURG) == 0 && raise(SIGUSR1) == 0);
    work(NULL);
    CHECK(pthread_join(thread, NULL) == 0 && handled == 2);
    return 0;
}
