// A program that steers its own profile. Valid as C and as C++.
#include "../runtime/workload.h"

#include <errno.h>
#include <hprof.h>
#include <pthread.h>

DISTINCT void tick(void)
{
    EFFECT();
}

HELPER void ticks(int count)
{
    while (count--)
        tick();
}

DISTINCT void unwanted(void)
{
    WORK(40);
}

DISTINCT void wanted(void)
{
    WORK(80);
}

DISTINCT void window(void)
{
    ticks(1);
    hprof_stop();
    CHECK(!hprof_is_recording());
    unwanted();
    ticks(10);
    hprof_start();
    wanted();
    ticks(100);
    hprof_stop();
    ticks(1000);
}

DISTINCT void *in_thread(void *unused)
{
    unwanted();
    ticks(5);
    return unused;
}

DISTINCT void phases(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, in_thread, NULL) == 0 && pthread_join(thread, NULL) == 0);
    ticks(1);
    errno = EDOM;
    printf("%d %d %d\n", hprof_is_recording(), hprof_dump("first.out"), hprof_dump("no/such/folder"));
    CHECK(errno == EDOM);
    hprof_reset();
    wanted();
    ticks(10);
}

DISTINCT void regions(void)
{
    hprof_region_end();
    unwanted();
    hprof_region_begin("solve <all>");
    for (int i = 0; i < 3; i++) {
        char name[] = "rest";
#ifdef __cplusplus
        hprof::region scope(name);
        usleep(10000);
#else
        hprof_region_begin(name);
        usleep(10000);
        hprof_region_end();
#endif
    }
    wanted();
    hprof_region_end();
    hprof_region_begin("never ended");
}

DISTINCT void too_many_regions(void)
{
    for (int i = 0; i < 1500; i++) {
        char name[300];
        snprintf(name, sizeof name, "%-250d", i);
        hprof_region_begin(name);
    }
    hprof_region_begin(NULL);
    wanted();
    for (int i = 0; i < 2000; i++)
        hprof_region_end();
    unwanted();
}

DISTINCT void late(void)
{
    ticks(1);
    usleep(1200000);
    ticks(10);
}

// Makes as many calls as each line asks for, and answers.
DISTINCT void server(void)
{
    for (char line[40]; puts("ready") >= 0 && fflush(stdout) == 0 && fgets(line, sizeof line, stdin);)
        ticks(atoi(line));
}

MAIN(SCENARIO(window), SCENARIO(phases), SCENARIO(regions), SCENARIO(too_many_regions), SCENARIO(late),
     SCENARIO(server))
