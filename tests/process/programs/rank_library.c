/* MPI for callers that know nothing of it: rank_caller.c and rank.py. */
#include <mpi.h>
#include <stddef.h>

int library_constructions;

__attribute__((constructor)) static void construct(void)
{
    library_constructions++;
}

/* Returns the caller's rank, and counts the ranks that take part. */
int count_ranks(int *count)
{
    int rank, one = 1;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Allreduce(&one, count, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Finalize();
    return rank;
}
