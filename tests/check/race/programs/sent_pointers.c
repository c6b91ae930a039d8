/* PE 0 hands PE 1 a pointer. The arguments say to what, by which call, and what PE 1 does with it.
 */
#include <mpi.h>
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static long table[4], *pointer;

static void carry(const char *way, int me)
{
    if (!strcmp(way, "put") && me == 0)
        shmem_putmem(&pointer, &pointer, sizeof pointer, 1);
    if (!strcmp(way, "get") && me == 1)
        shmem_getmem(&pointer, &pointer, sizeof pointer, 0);
    if (!strcmp(way, "send") && me == 0)
        MPI_Send(&pointer, sizeof pointer, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    if (!strcmp(way, "send") && me == 1)
        MPI_Recv(&pointer, sizeof pointer, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    const char *what = argv[1], *use = argv[3];
    long local[4] = {0}, *block = calloc(4, sizeof *block); /* allocated */
    MPI_Init(&argc, &argv);
    shmem_init();
    int me = shmem_my_pe();
    long *own = !strcmp(what, "block") ? block : !strcmp(what, "local") ? local : table;
    pointer = own;
    shmem_barrier_all();
    carry(argv[2], me);
    shmem_barrier_all();
    if (!strcmp(use, "reset"))
        pointer = own;
    if (!strcmp(use, "shmem_ptr"))
        pointer = shmem_ptr(table, 0);
    if (!strcmp(use, "memcpy"))
        memcpy(table, pointer, sizeof table);
    else
        printf("%ld\n", pointer[1]); /* followed */
    shmem_finalize();
    MPI_Finalize();
    free(block);
}
