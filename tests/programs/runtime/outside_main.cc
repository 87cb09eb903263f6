// Work before and after main, of each sort.
#include "workload.h"

DISTINCT __attribute__((constructor(101))) static void earliest()
{
    WORK(70);
}

DISTINCT __attribute__((destructor(101))) static void latest()
{
    WORK(70);
}

DISTINCT static void construct()
{
    WORK(70);
}

DISTINCT static void destroy()
{
    WORK(70);
}

static struct Global {
    Global()
    {
        construct();
    }
    ~Global()
    {
        destroy();
    }
} global;

int main()
{
    return 0;
}
