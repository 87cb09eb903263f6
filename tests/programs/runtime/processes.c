// Ways to start a process. The parent works before and after, so that a child's copy of its counts shows.
#include "workload.h"

#include <pthread.h>
#include <signal.h>
#include <spawn.h>

DISTINCT static void in_parent(void)
{
    WORK(50);
}

DISTINCT static void in_child(void)
{
    WORK(100);
}

DISTINCT static void tick(void)
{
    EFFECT();
}

DISTINCT static pid_t fork_to(void (*function)(void))
{
    pid_t child = fork();
    if (child == 0) {
        function();
        exit(0);
    }
    return child;
}

DISTINCT static void child_with_child(void)
{
    in_child();
    CHECK(status_of(fork_to(in_child)) == 0);
}

DISTINCT static void child_that_aborts(void)
{
    in_child();
    abort();
}

DISTINCT static void orphan(void)
{
    usleep(200000);
    in_child();
}

DISTINCT static void thousand_ticks(void)
{
    for (int i = 0; i < 1000; i++)
        tick();
}

DISTINCT static void *fork_here(void *unused)
{
    CHECK(status_of(fork_to(in_child)) == 0);
    return unused;
}

DISTINCT static void by_fork(void)
{
    in_parent();
    CHECK(status_of(fork_to(child_with_child)) == 0);
    in_parent();
}

DISTINCT static void by_fork_in_thread(void)
{
    pthread_t thread;
    in_parent();
    CHECK(pthread_create(&thread, NULL, fork_here, NULL) == 0 && pthread_join(thread, NULL) == 0);
    in_parent();
}

DISTINCT static void with_crashing_child(void)
{
    in_parent();
    CHECK(status_of(fork_to(child_that_aborts)) == -SIGABRT);
    in_parent();
}

DISTINCT static void with_orphan(void)
{
    in_parent();
    CHECK(fork_to(orphan) > 0);
    in_parent();
}

DISTINCT static void all_at_once(void)
{
    pid_t children[40];
    thousand_ticks();
    for (size_t i = 0; i < COUNT_OF(children); i++)
        children[i] = fork_to(thousand_ticks);
    for (size_t i = 0; i < COUNT_OF(children); i++)
        CHECK(status_of(children[i]) == 0);
}

DISTINCT static int vfork_and_exec(const char *path)
{
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork): the call under test.
    if (child == 0) {
        execl(path, path, "in_child", NULL);
        _exit(9);
    }
    return status_of(child);
}

DISTINCT static void by_vfork(void)
{
    in_parent();
    CHECK(vfork_and_exec("./absent") == 9);
    CHECK(vfork_and_exec(arguments[0]) == 0);
    in_parent();
}

DISTINCT static void by_posix_spawn(void)
{
    pid_t child;
    in_parent();
    CHECK(posix_spawn(&child, arguments[0], NULL, NULL, (char *[]){arguments[0], "in_child", NULL},
                      environ) == 0);
    CHECK(status_of(child) == 0);
    in_parent();
}

DISTINCT static void by_system(void)
{
    in_parent();
    CHECK(system("mkdir below && cd below && ../processes in_child") == 0);
    in_parent();
}

DISTINCT static void by_popen(void)
{
    in_parent();
    FILE *output = popen("./processes in_child && echo x", "r");
    CHECK(output && fgetc(output) == 'x' && pclose(output) == 0);
    in_parent();
}

MAIN(SCENARIO(in_child), SCENARIO(by_fork), SCENARIO(by_fork_in_thread), SCENARIO(with_crashing_child),
     SCENARIO(with_orphan), SCENARIO(all_at_once), SCENARIO(by_vfork), SCENARIO(by_posix_spawn),
     SCENARIO(by_system), SCENARIO(by_popen))
