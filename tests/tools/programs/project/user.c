/* Prints "N ranks, N with their own globals", or with an argument makes a mistake. */
#include <mpi.h>
#include <stdio.h>

int rank_by_library(void);

static int rank;

int main(int argc, char **argv)
{
    int size, count = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int is_own = rank_by_library() == rank;
    MPI_Reduce(&is_own, &count, 1, MPI_INT, MPI_SUM, argc > 1 ? size : 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%d ranks, %d with their own globals\n", size, count);
    return MPI_Finalize();
}
