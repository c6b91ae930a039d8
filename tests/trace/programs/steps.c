/* So many steps with a message, a flag, a lock and a collective each. Prints the peak of memory. */
#include <mpi.h>
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

static long flag, lock;

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    shmem_init();
    int me = shmem_my_pe(), right = (me + 1) % shmem_n_pes(), letter = 0;
    for (long step = 1; step <= atol(argv[1]); step++) {
        MPI_Sendrecv_replace(&letter, 1, MPI_INT, right, 0, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD,
                             MPI_STATUS_IGNORE);
        shmem_long_atomic_set(&flag, step, right);
        shmem_long_wait_until(&flag, SHMEM_CMP_GE, step);
        shmem_set_lock(&lock);
        shmem_clear_lock(&lock);
        shmem_barrier_all();
    }
    struct rusage usage;
    if (me == 0 && getrusage(RUSAGE_SELF, &usage) == 0)
        printf("%ld KiB\n", usage.ru_maxrss);
    shmem_finalize();
    MPI_Finalize();
    return 0;
}
