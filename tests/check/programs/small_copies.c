/* Copies of one word that overrun a block, for AddressSanitizer: `small_copies CASE [cured]`. */
#include <mpi.h>
#include <shmem.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define IS(name) (strcmp(argv[1], name) == 0)

static int shown[8];

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    shmem_init();
    int *block = calloc(3, sizeof *block), *last = block + (argc > 2 ? 2 : 3);
    int me = shmem_my_pe(), word = 0, position = 0;
    if (IS("put"))
        shmem_int_put(&shown[me], last, 1, 0);
    if (IS("strided"))
        shmem_int_iget(last - 2, shown, 2, 1, 2, 0);
    if (IS("send"))
        MPI_Sendrecv(last, 1, MPI_INT, me, 0, &word, 1, MPI_INT, me, 0, WORLD, MPI_STATUS_IGNORE);
    if (IS("receive")) /* only what arrives is copied */
        MPI_Sendrecv(&word, 1, MPI_INT, me, 0, last, 9, MPI_INT, me, 0, WORLD, MPI_STATUS_IGNORE);
    if (IS("gather"))
        MPI_Gather(&word, 1, MPI_INT, last - 1, 1, MPI_INT, 0, WORLD);
    if (IS("reduce"))
        MPI_Allreduce(&word, last, 1, MPI_INT, MPI_SUM, WORLD);
    if (IS("pack"))
        MPI_Pack(last, 1, MPI_INT, &word, sizeof word, &position, WORLD);
    free(block);
    shmem_finalize();
    MPI_Finalize();
}
