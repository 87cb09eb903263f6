// Rank N works for N + 1 units. The rank comes from MPI if it is built with that, or else from Slurm.
#include "workload.h"

#ifdef WITH_MPI
#include <mpi.h>
#endif

DISTINCT static void unit(void)
{
    WORK(100);
}

int main(void)
{
    int rank;
#ifdef WITH_MPI
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#else
    const char *variable = getenv("SLURM_PROCID");
    CHECK(variable);
    rank = atoi(variable);
#endif
    for (int i = 0; i <= rank; i++)
        unit();
#ifdef WITH_MPI
    int sum;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK(sum == 6);
    MPI_Finalize();
#endif
    return 0;
}
