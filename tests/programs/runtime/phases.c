// The plain case: the caller that makes few calls has most of the time. Takes a number of calls to `tick`.
#include "workload.h"

DISTINCT static void tick(void)
{
    EFFECT();
}

DISTINCT static void compute(long turns)
{
    SPIN(turns);
}

DISTINCT static void many_cheap_calls(long calls)
{
    for (long i = 0; i < calls; i++)
        tick();
    for (int i = 0; i < 1000; i++)
        compute(1);
    WORK(60);
}

DISTINCT static void few_costly_calls(void)
{
    double start = thread_seconds();
    for (int i = 0; i < 10; i++)
        compute(20000000);
    stopwatch_record(__func__, thread_seconds() - start);
    WORK(100);
}

int main(int argc, char **argv)
{
    many_cheap_calls(argc > 1 ? atol(argv[1]) : 5000);
    few_costly_calls();
    puts("finished");
    return 0;
}
