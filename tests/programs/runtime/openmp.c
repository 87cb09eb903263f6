// A loop shared by a pool of threads that is still there at exit.
#include "workload.h"

DISTINCT static void iteration(void)
{
    WORK(10);
}

int main(void)
{
#pragma omp parallel for num_threads(3)
    for (int i = 0; i < 30; i++)
        iteration();
    return 0;
}
