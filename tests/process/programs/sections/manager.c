/* Rank 0 of a job whose other ranks are worker.c. The argument picks a mistake. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

static int managers_results[2];

int main(int argc, char **argv)
{
    MPI_Win window;
    MPI_Init(&argc, &argv);
    if (!strcmp(argv[1], "race")) {
        MPI_Win_create(NULL, 0, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
        MPI_Win_fence(0, window);
        MPI_Put(managers_results, 1, MPI_INT, 1, 0, 1, MPI_INT, window);
        MPI_Win_fence(0, window);
        MPI_Win_free(&window);
    }
    for (int index = 0; index < 2; index++)
        MPI_Recv(&managers_results[index], 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Finalize();
    return !strcmp(argv[1], "order") && managers_results[0] == 2 ? 7 : 0;
}
