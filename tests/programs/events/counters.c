// Work that is hard on a counter whose samples are read late.
#include "../runtime/workload.h"

#include <dlfcn.h>
#include <errno.h>
#include <hprof.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>

DISTINCT void first(double ms)
{
    WORK(ms);
}

DISTINCT void second(double ms)
{
    WORK(ms);
}

static void plain(void)
{
    first(100);
    second(300);
}

static void forever(void)
{
    for (;;) {
        first(5);
        second(15);
    }
}

static void move_to(int cpu)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    CHECK(sched_setaffinity(0, sizeof set, &set) == 0);
}

// Between the two CPUs that the arguments name.
static void hopping(void)
{
    for (int round = 0; round < 15; round++) {
        move_to(atoi(arguments[2]));
        first(10);
        move_to(atoi(arguments[3]));
        second(30);
    }
}

static void *one_of_each(void *unused)
{
    first(10);
    second(10);
    return unused;
}

static void short_threads(void)
{
    for (int round = 0; round < 40; round++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, one_of_each, NULL) == 0 && pthread_join(thread, NULL) == 0);
    }
}

// Its frame alone is larger than any copy of the stack.
DISTINCT void large_frame(double ms)
{
    char room[100000] = {0}, *escaped = room;
    HIDE(escaped);
    WORK(ms / 2);
    first(ms / 2);
}

static void lasting_large_frame(void)
{
    large_frame(300);
    second(100);
}

// The large frame is gone long before a batch is read.
static void fleeting_large_frames(void)
{
    for (int round = 0; round < 300; round++) {
        large_frame(0.3);
        second(1);
    }
}

static void do_nothing(void)
{
}

static void plugins(void)
{
    for (int round = 0; round < 60; round++) {
        void *library = dlopen(arguments[2 + round % 2], RTLD_NOW);
        CHECK(library);
        ((void (*)(double, void (*)(void)))dlsym(library, "plugin_entry"))(round % 2 ? 6 : 2, do_nothing);
        CHECK(dlclose(library) == 0);
    }
}

// Each part is shorter than the time between two readings of a ring.
static void steering(void)
{
    for (int round = 0; round < 200; round++) {
        hprof_region_begin("inside");
        first(0.7);
        hprof_region_end();
        second(0.7);
    }
}

static void forking(void)
{
    pid_t child = fork();
    if (child == 0) {
        first(100);
        execl("/proc/self/exe", arguments[0], "after_exec", NULL);
    }
    CHECK(status_of(child) == 0);
}

static void after_exec(void)
{
    second(200);
}

// A poll fails if a signal is pending, even when it would not wait. The work between two of them varies, so
// that overflows fall at every distance from the system call.
static void polls(void)
{
    int interrupted = 0;
    for (long round = 0; round < 100000; round++) {
        SPIN(round % 397);
        interrupted += poll(NULL, 0, 0) < 0 && errno == EINTR;
    }
    printf("%d\n", interrupted);
}

MAIN(SCENARIO(plain), SCENARIO(forever), SCENARIO(hopping), SCENARIO(short_threads),
     SCENARIO(lasting_large_frame), SCENARIO(fleeting_large_frames), SCENARIO(plugins), SCENARIO(steering),
     SCENARIO(forking), SCENARIO(after_exec), SCENARIO(polls))
