// Ways for a program to end. Each does `before` first.
#include "workload.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

DISTINCT static void before(void)
{
    WORK(120);
}

DISTINCT static void after(void)
{
    WORK(120);
}

DISTINCT static void by_exit(void)
{
    CHECK(atexit(after) == 0);
    before();
    exit(3);
}

DISTINCT static void by_underscore_exit(void)
{
    before();
    _exit(4);
}

DISTINCT static void by_capital_exit(void)
{
    before();
    _Exit(5);
}

DISTINCT static void by_quick_exit(void)
{
    CHECK(at_quick_exit(after) == 0);
    before();
    quick_exit(6);
}

DISTINCT static void *exit_from_here(void *unused)
{
    (void)unused;
    after();
    exit(7);
}

DISTINCT static void by_exit_in_thread(void)
{
    pthread_t thread;
    before();
    CHECK(pthread_create(&thread, NULL, exit_from_here, NULL) == 0);
    pthread_join(thread, NULL);
}

DISTINCT static void *outlive_main(void *unused)
{
    after();
    return unused;
}

DISTINCT static void by_last_thread(void)
{
    pthread_t thread;
    before();
    CHECK(pthread_create(&thread, NULL, outlive_main, NULL) == 0);
    pthread_exit(NULL);
}

DISTINCT static void by_abort(void)
{
    before();
    abort();
}

DISTINCT static void by_bad_pointer(void)
{
    int *nowhere = NULL;
    before();
    HIDE(nowhere);
    *nowhere = 1;
}

DISTINCT static void bottomless(volatile char *above)
{
    volatile char frame[200];
    frame[0] = above[0];
    if (frame[0] == 0)
        bottomless(frame);
    EFFECT();
}

DISTINCT static void *overflow(void *unused)
{
    char zero = 0;
    bottomless(&zero);
    return unused;
}

DISTINCT static void by_overflow(void)
{
    CHECK(setrlimit(RLIMIT_STACK, &(struct rlimit){1 << 20, 1 << 20}) == 0);
    before();
    overflow(NULL);
}

DISTINCT static void by_overflow_in_thread(void)
{
    pthread_t thread;
    before();
    CHECK(pthread_create(&thread, NULL, overflow, NULL) == 0);
    pthread_join(thread, NULL);
}

DISTINCT static void endless(void)
{
    for (;;)
        EFFECT();
}

DISTINCT static void by_outside_signal(void)
{
    before();
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    for (;;)
        pause();
}

DISTINCT static void by_cpu_limit(void)
{
    CHECK(setrlimit(RLIMIT_CPU, &(struct rlimit){1, 10}) == 0);
    before();
    endless();
}

DISTINCT static void by_kill(void)
{
    before();
    WORK(2200);
    raise(SIGKILL);
}

DISTINCT static void clean_up_and_raise(int number)
{
    after();
    signal(number, SIG_DFL);
    raise(number);
}

DISTINCT static void by_own_handler(void)
{
    CHECK(signal(SIGTERM, clean_up_and_raise) == SIG_DFL);
    before();
    raise(SIGTERM);
}

DISTINCT static void return_to_fault(int number)
{
    (void)number;
    after();
}

DISTINCT static void by_one_shot_handler(void)
{
    struct sigaction action = {.sa_handler = return_to_fault, .sa_flags = SA_RESETHAND};
    CHECK(sigaction(SIGSEGV, &action, NULL) == 0);
    by_bad_pointer();
}

DISTINCT static void by_abort_after_handler(void)
{
    signal(SIGABRT, return_to_fault);
    by_abort();
}

DISTINCT static void ignoring_hangup(void)
{
    struct sigaction action;
    CHECK(sigaction(SIGHUP, NULL, &action) == 0 && action.sa_handler == SIG_IGN);
    before();
    raise(SIGHUP);
    after();
}

DISTINCT static void by_exec(void)
{
    before();
    execlp("sh", "sh", "-c", "exit 8", NULL);
}

DISTINCT static void by_exec_of_itself(void)
{
    before();
    execv(arguments[0], (char *[]){arguments[0], "after", NULL});
}

DISTINCT static void after_failed_exec(void)
{
    before();
    CHECK(execl("./absent", "absent", NULL) == -1 && errno == ENOENT);
    CHECK(execvp("hprof-test-absent", arguments) == -1 && errno == ENOENT);
    after();
}

DISTINCT static void elsewhere(void)
{
    before();
    CHECK(mkdir("gone", 0700) == 0 && chdir("gone") == 0 && rmdir("../gone") == 0);
    after();
}

// The daemon keeps standard output, so the test sees it end.
DISTINCT static void as_daemon(void)
{
    before();
    CHECK(daemon(0, 1) == 0);
    after();
}

MAIN(SCENARIO(after), SCENARIO(by_exit), SCENARIO(by_underscore_exit), SCENARIO(by_capital_exit),
     SCENARIO(by_quick_exit), SCENARIO(by_exit_in_thread), SCENARIO(by_last_thread), SCENARIO(by_abort),
     SCENARIO(by_bad_pointer), SCENARIO(by_overflow), SCENARIO(by_overflow_in_thread),
     SCENARIO(by_outside_signal), SCENARIO(by_cpu_limit), SCENARIO(by_kill), SCENARIO(by_own_handler),
     SCENARIO(by_one_shot_handler), SCENARIO(by_abort_after_handler), SCENARIO(ignoring_hangup),
     SCENARIO(by_exec), SCENARIO(by_exec_of_itself), SCENARIO(after_failed_exec), SCENARIO(elsewhere),
     SCENARIO(as_daemon))
