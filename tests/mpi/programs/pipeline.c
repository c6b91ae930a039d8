/* Two ranks pass partitioned, swapped and buffered messages. With "threads", OpenMP shares the
 * partitions out; with "late", one is written after it is ready. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

enum { PARTS = 4 };

static int numbers[PARTS];

static void require(int holds)
{
    if (!holds)
        MPI_Abort(MPI_COMM_WORLD, 1);
}

static void pass_partition(MPI_Request request, int rank, int part, int is_late)
{
    if (rank == 0) {
        numbers[part] = part + 1;
        MPI_Pready(part, request);
        if (is_late && part == 0)
            numbers[part] = 1;
        return;
    }
    for (int has_arrived = 0; !has_arrived;)
        MPI_Parrived(request, part, &has_arrived);
    require(numbers[part] == part + 1);
}

int main(int argc, char **argv)
{
    int rank, provided, index, is_late = strcmp(argv[1], "late") == 0;
    MPI_Request requests[2];
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        MPI_Psend_init(numbers, PARTS, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_INFO_NULL, requests);
    else
        MPI_Precv_init(numbers, PARTS, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, requests);
    for (int round = 0; round < 2; round++) {
        MPI_Start(requests);
#ifdef _OPENMP
#pragma omp parallel for num_threads(PARTS) if (!is_late)
#endif
        for (int part = 0; part < PARTS; part++)
            pass_partition(requests[0], rank, part, is_late);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(requests);

    int swapped = rank;
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    MPI_Bsend(&rank, 1, MPI_INT, 1 - rank, 2, MPI_COMM_WORLD);
    MPI_Buffer_iflush(&requests[0]);
    MPI_Isendrecv_replace(&swapped, 1, MPI_INT, 1 - rank, 1, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD,
                          &requests[1]);
    MPI_Recv(numbers, 1, MPI_INT, 1 - rank, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
    MPI_Wait(&requests[1 - index], MPI_STATUS_IGNORE);
    require(swapped == 1 - rank && numbers[0] == 1 - rank);
    return MPI_Finalize();
}
