/* Each of eight ranks polls in its own way for what never comes. With an argument, they sleep
 * for so many milliseconds instead, and the job ends. */
#include <mpi.h>
#include <shmem.h>
#include <stdlib.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

static int flags[2];
static long lock;

static void poll_once(int rank, MPI_Request *requests)
{
    int flag, index, indices[3];
    if (rank == 0) {
        MPI_Test(&requests[1], &flag, MPI_STATUS_IGNORE); /* test */
        usleep(5000);
    } else if (rank == 1) {
        MPI_Testall(3, requests, &flag, MPI_STATUSES_IGNORE);
    } else if (rank == 2) {
        MPI_Testany(2, requests + 1, &index, &flag, MPI_STATUS_IGNORE);
    } else if (rank == 3) {
        MPI_Testsome(1, requests + 2, &index, indices, MPI_STATUSES_IGNORE);
    } else if (rank == 4) {
        MPI_Iprobe(2, 9, WORLD, &flag, MPI_STATUS_IGNORE);
        shmem_int_test(flags, SHMEM_CMP_GT, 4);
    } else if (rank == 5) {
        shmem_int_test_any(flags, 2, NULL, SHMEM_CMP_EQ, 3);
    } else if (rank == 6) {
        shmem_test_lock(&lock);
    } else {
        MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    }
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Request requests[3];
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    if (argc > 1) {
        usleep(1000 * (unsigned)atoi(argv[1]));
        MPI_Barrier(WORLD);
        return MPI_Finalize();
    }
    shmem_init();
    if (rank == 7) {
        shmem_set_lock(&lock);
        MPI_Send(NULL, 0, MPI_INT, 0, 5, WORLD); /* near miss */
    }
    MPI_Irecv(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[0]);
    MPI_Irecv(NULL, 0, MPI_INT, 7, 6, WORLD, &requests[1]);
    MPI_Irecv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 8, MPI_COMM_SELF, &requests[2]);
    MPI_Barrier(WORLD);
    for (;;)
        poll_once(rank, requests);
}
