/* OpenSHMEM and MPI in one program. MPI deals out the input and collects the result; in between,
 * the PEs count it into a distributed histogram with OpenSHMEM's atomics. */
#include <mpi.h>
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>

enum { VALUES_PER_PE = 100 };

static int bin; /* each PE has one of the histogram's bins */

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    shmem_init();
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    /* In shmemu a rank is its PE's number. Other libraries need not agree, so ask. */
    int me = shmem_my_pe(), *pe_of_rank = malloc((size_t)size * sizeof(int));
    MPI_Allgather(&me, 1, MPI_INT, pe_of_rank, 1, MPI_INT, MPI_COMM_WORLD);

    int total = rank == 0 ? size * VALUES_PER_PE : 0, own[VALUES_PER_PE];
    int *values = malloc((size_t)(total + 1) * sizeof(int));
    for (int index = 0; index < total; index++)
        values[index] = index % 97 * (index % 89) % size;
    MPI_Scatter(values, VALUES_PER_PE, MPI_INT, own, VALUES_PER_PE, MPI_INT, 0, MPI_COMM_WORLD);

    for (int index = 0; index < VALUES_PER_PE; index++)
        shmem_int_atomic_inc(&bin, pe_of_rank[own[index]]);
    /* MPI's barrier orders the PEs, but only OpenSHMEM can complete its own operations. */
    shmem_quiet();
    MPI_Barrier(MPI_COMM_WORLD);

    int *histogram = malloc((size_t)size * sizeof(int)), errors = 0;
    MPI_Gather(&bin, 1, MPI_INT, histogram, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (rank == 0) {
        printf("%d values in %d bins, %d of them in the first\n", total, size, histogram[0]);
        for (int index = 0; index < total; index++)
            histogram[values[index]]--;
        for (int index = 0; index < size; index++)
            errors += histogram[index] != 0;
        printf("hybrid: %s\n", errors ? "WRONG" : "ok");
    }

    free(histogram);
    free(values);
    free(pe_of_rank);
    shmem_finalize();
    MPI_Finalize();
    return errors != 0;
}
