/* A seeded mix of messages, puts and gets, dense enough that arrows meet inside calls. */
#include <mpi.h>
#include <shmem.h>
#include <stdlib.h>
#include <unistd.h>

enum { ROUNDS = 300 };

static long cell;

int main(void)
{
    int rank, size;
    long value = 0;
    MPI_Init(NULL, NULL);
    shmem_init();
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int right = (rank + 1) % size, left = (rank + size - 1) % size;
    unsigned seed = (unsigned)rank;
    for (int round = 0; round < ROUNDS; round++) {
        for (int call = 0; call < 4; call++) {
            shmem_long_p(&cell, round, rand_r(&seed) % 2 ? left : right);
            value += shmem_long_g(&cell, rand_r(&seed) % 2 ? left : right);
        }
        /* So that some receives begin before their send, and some after it. */
        if (rand_r(&seed) % 50 == 0)
            usleep(1000);
        MPI_Send(&value, 1, MPI_LONG, right, 0, MPI_COMM_WORLD);
        MPI_Recv(&value, 1, MPI_LONG, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    shmem_finalize();
    return MPI_Finalize();
}
