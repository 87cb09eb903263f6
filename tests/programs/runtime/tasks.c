// Programs that would notice a hidden task, that change their rights, or that leave time unrecorded.
#include "workload.h"

#include <dirent.h>
#include <errno.h>
#include <hprof.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/resource.h>

enum { NOBODY = 65534 };

DISTINCT static void step(void)
{
    EFFECT();
}

DISTINCT static void work(void)
{
    WORK(100);
}

HELPER void steps(int count)
{
    while (count--)
        step();
}

DISTINCT static void is_alone(void)
{
    work();
    CHECK(waitpid(-1, NULL, __WALL | WNOHANG) == -1 && errno == ECHILD);
    DIR *threads = opendir("/proc/self/task");
    int entries = 0;
    while (threads && readdir(threads))
        entries++;
    CHECK(entries == 3 && closedir(threads) == 0);
}

// The test acts while the program waits for a line.
HELPER void meet_test(void)
{
    char line[8];
    printf("%d\n", getpid());
    CHECK(fflush(stdout) == 0 && fgets(line, sizeof line, stdin));
}

DISTINCT static void pauses_twice(void)
{
    steps(1000);
    meet_test();
    work();
    work();
    steps(500);
    meet_test();
}

DISTINCT static void gives_up_root(void)
{
    CHECK(setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
    steps(1000);
    meet_test();
}

DISTINCT static void gives_up_root_quietly(void)
{
    CHECK(syscall(SYS_setuid, NOBODY) == 0);
    meet_test();
}

DISTINCT static void becomes_a_daemon(void)
{
    CHECK(daemon(1, 1) == 0);
    steps(1000);
    meet_test();
}

DISTINCT static void becomes_an_orphan(void)
{
    pid_t parent = getpid();
    if (fork())
        return;
    while (getppid() == parent)
        usleep(1000);
    work();
    steps(1000);
    meet_test();
}

DISTINCT static void starts_a_pid_namespace(void)
{
    CHECK(unshare(CLONE_NEWPID) == 0);
    work();
    pid_t child = fork();
    if (child == 0) {
        CHECK(getpid() == 1);
        steps(1000);
        exit(0);
    }
    CHECK(status_of(child) == 0);
}

// Each saves several times, in turns with the others.
DISTINCT static void children_save_often(void)
{
    for (int i = 0; i < 5; i++)
        if (fork() == 0) {
            for (int round = 0; round < 4; round++) {
                steps(100);
                CHECK(hprof_dump(NULL) == 0);
                usleep(5000);
            }
            exit(0);
        }
    while (wait(NULL) > 0)
        continue;
}

static pthread_barrier_t together;

HELPER void *step_and_wait(void *unused)
{
    steps(5000);
    pthread_barrier_wait(&together);
    pthread_barrier_wait(&together);
    return unused;
}

HELPER long address_space_kib(void)
{
    char text[64] = "";
    int fd = open("/proc/self/statm", O_RDONLY);
    CHECK(read(fd, text, sizeof text - 1) > 0 && close(fd) == 0);
    return strtol(text, NULL, 10) * sysconf(_SC_PAGESIZE) / 1024;
}

// Prints the address space that a thread took beyond its stack, in KiB.
DISTINCT static void many_threads(void)
{
    enum { THREADS = 200, STACK_KIB = 128 };
    pthread_t threads[THREADS];
    pthread_attr_t small;
    pthread_attr_init(&small);
    CHECK(pthread_attr_setstacksize(&small, STACK_KIB << 10) == 0 &&
          pthread_attr_setguardsize(&small, 0) == 0);
    pthread_barrier_init(&together, NULL, THREADS + 1);
    long before = address_space_kib();
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], &small, step_and_wait, NULL) == 0);
    pthread_barrier_wait(&together);
    printf("%ld\n", (address_space_kib() - before) / THREADS - STACK_KIB);
    pthread_barrier_wait(&together);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static atomic_long begun, done;

HELPER void *stop_each_round(void *unused)
{
    for (long round = 1;; done = round++) {
        while (begun < round && begun >= 0)
            continue;
        if (begun < 0)
            return unused;
        hprof_stop();
    }
}

// Prints how often profiling was on when `step` was called.
DISTINCT static void start_races_with_stop(void)
{
    pthread_t thread;
    long recorded = 1;
    step();
    CHECK(pthread_create(&thread, NULL, stop_each_round, NULL) == 0);
    for (long round = 1; thread_seconds() < 0.3; round++) {
        begun = round;
        SPIN(round * 7 % 500);
        hprof_start();
        while (done < round)
            continue;
        recorded += hprof_is_recording();
        step();
    }
    begun = -1;
    pthread_join(thread, NULL);
    printf("%ld\n", recorded);
}

HELPER void work_early(int count, char **words, char **environment)
{
    (void)environment;
    while (count > 1 && strcmp(words[1], "starts_early") == 0 && thread_seconds() < 0.2)
        SPIN(100000);
}

__attribute__((section(".preinit_array"), used)) static void (*const early)(int, char **,
                                                                            char **) = work_early;

DISTINCT static void starts_early(void)
{
    step();
}

DISTINCT static void leaves_quietly(void)
{
    steps(1000);
    usleep(400000);
    WORK(100);
    syscall(SYS_exit_group, 0);
}

DISTINCT static void executes_itself(void)
{
    work();
    execl(arguments[0], arguments[0], "is_alone", NULL);
}

MAIN(SCENARIO(is_alone), SCENARIO(pauses_twice), SCENARIO(gives_up_root), SCENARIO(gives_up_root_quietly),
     SCENARIO(starts_a_pid_namespace), SCENARIO(children_save_often), SCENARIO(many_threads),
     SCENARIO(start_races_with_stop), SCENARIO(starts_early), SCENARIO(leaves_quietly),
     SCENARIO(executes_itself), SCENARIO(becomes_a_daemon), SCENARIO(becomes_an_orphan))
