// Usage: mpirun -n RANKS mpi MODE, where MODE is imbalance, serial or messages.
#include "work.h"

#include <mpi.h>

enum { ROUNDS = 4, MESSAGES = 1500, MESSAGE_SIZE = 1 << 20 };

KEEP void exchange(int rank, int ranks)
{
    static char out[MESSAGE_SIZE], in[MESSAGE_SIZE];
    for (int i = 0; ranks > 1 && i < MESSAGES; i++)
        MPI_Sendrecv(out, MESSAGE_SIZE, MPI_CHAR, (rank + 1) % ranks, 0, in, MESSAGE_SIZE, MPI_CHAR,
                     MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    mode = argv[1];
    for (int round = 0; round < ROUNDS; round++) {
        if (is("serial") && rank == 0)
            prepare(ITEMS);
        MPI_Barrier(MPI_COMM_WORLD);
        if (is("messages"))
            exchange(rank, ranks);
        shade_rows(items_of(rank, ranks));
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
}
