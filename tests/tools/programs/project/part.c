#include <mpi.h>

int rank_by_library(void);

int rank_by_library(void)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    return rank;
}
