// glibc's interface for steering the profiler.
#include "workload.h"

#include <sys/gmon.h>

void moncontrol(int on);
extern char __executable_start[], etext[];

DISTINCT static void wanted(void)
{
    WORK(80);
}

DISTINCT static void unwanted(void)
{
    WORK(80);
}

DISTINCT static void paused(void)
{
    wanted();
    moncontrol(0);
    moncontrol(0); // It does not nest.
    unwanted();
    moncontrol(1);
    wanted();
}

// For a program that is compiled with -pg but not linked with it.
DISTINCT static void by_hand(void)
{
    monstartup((unsigned long)__executable_start, (unsigned long)etext);
    wanted();
    wanted();
    _mcleanup();
    CHECK(access("gmon.out", R_OK) == 0);
    unwanted();
}

MAIN(SCENARIO(paused), SCENARIO(by_hand))
