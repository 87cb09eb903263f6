// A library whose working function is named on the command line, so that two builds have one layout.
#include "workload.h"

#ifndef NAME
#define NAME plugin_work
#endif

DISTINCT static void NAME(double ms)
{
    WORK(ms);
}

void plugin_entry(double ms, void (*callback)(void))
{
    if (ms > 0)
        NAME(ms);
    callback();
}
