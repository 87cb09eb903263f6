// Calls of every kind, in known numbers. The first argument chooses one scene.
#include "hprof.h"

#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))
enum { THREADS = 4, MANY = 2000000 };

static volatile int sink;
static sigjmp_buf landing;

KEEP static void leaf(void)
{
    sink = 1; // line:leaf
}

KEEP void by_pointer(void)
{
    sink = 2;
}

void (*volatile pointer)(void) = by_pointer;

KEEP void tail_to_leaf(void)
{
    leaf();
}

KEEP void tail_to_pointer(void)
{
    pointer();
}

KEEP void repeat(int times)
{
    for (int i = 0; i < times; i++)
        leaf();
    sink = 3;
}

static int comparisons;

KEEP int compare_values(const void *a, const void *b)
{
    comparisons++;
    return *(const int *)a - *(const int *)b;
}

// compare_values sees qsort's return address both when qsort calls it and when this jumps to it.
KEEP int compare_reversed(const void *a, const void *b)
{
    return compare_values(b, a);
}

KEEP void jump_back(void)
{
    siglongjmp(landing, 1);
}

KEEP void kinds(void)
{
    for (int i = 0; i < 1000; i++) {
        pointer();
        if (i % 4 == 0)
            tail_to_leaf(); // line:quarter
        if (i % 10 == 0)
            tail_to_pointer();
        if (sink == 7)
            puts("never"); // line:never
    }
    int values[] = {5, 3, 8, 1, 9, 2, 7};
    qsort(values, 7, sizeof *values, compare_values);
    int direct = comparisons;
    qsort(values, 7, sizeof *values, compare_reversed);
    printf("%d %d\n", direct, comparisons - direct);
    for (volatile int i = 0; i < 5; i++)
        if (!sigsetjmp(landing, 0)) {
            jump_back();
            sink = 4; // line:skipped
        }
}

KEEP void *work(void *function)
{
    for (int i = 0; i < MANY; i++)
        function ? ((void (*)(void))function)() : leaf();
    return NULL;
}

KEEP void in_threads(void *function)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, function);
    work(function);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

KEEP void threads(void)
{
    repeat(7);
    in_threads(NULL);
    in_threads(NULL);
}

// Each argument is a library, which is loaded, used and unloaded in turn.
KEEP void libraries(char **paths)
{
    for (; *paths; paths++) {
        void *library = dlopen(*paths, RTLD_NOW);
        in_threads(dlsym(library, "library_entry"));
        dlclose(library);
    }
}

static volatile sig_atomic_t signals;

KEEP void on_alarm(int signal)
{
    (void)signal;
    leaf();
    signals++;
}

KEEP void interrupted(void)
{
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    long calls = 0;
    for (; signals < 100; calls += 1000)
        repeat(1000);
    signal(SIGALRM, SIG_IGN);
    printf("%ld %d\n", calls, signals);
}

KEEP void forks(void)
{
    repeat(100);
    pid_t child = fork();
    repeat(child ? 20 : 3);
    if (child)
        waitpid(child, NULL, 0);
}

KEEP void steered(void)
{
    repeat(50000);
    hprof_reset();
    repeat(1);
    hprof_stop();
    repeat(4000);
    in_threads(NULL);
    hprof_start();
    repeat(20);
    hprof_stop();
    repeat(4000);
}

// Its counts are complete when it speaks, and only a task outside can save them.
KEEP void lingers(void)
{
    threads();
    printf("%d\n", (int)getpid());
    fflush(stdout);
    pause();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"kinds", kinds}, {"threads", threads}, {"signals", interrupted},
                  {"fork", forks},  {"steered", steered}, {"linger", lingers}};
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].play();
    if (argc > 2)
        libraries(argv + 2);
    return 0;
}
