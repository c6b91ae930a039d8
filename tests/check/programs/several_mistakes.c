/* Mistakes that real libraries tolerate, each made many times, and then a race. */
#include <shmem.h>
#include <stdio.h>

static _Alignas(16) long box[4];
static long shared;

static void library_copy(long *block)
{
    long pair[2] = {1, 2};
    shmem_put128(&box[1], pair, 1, 1);
    shmem_long_p(&block[2], 1, 1);
    shmem_quiet();
}

int main(void)
{
    long pair[2];
    shmem_init();
    long *block = shmem_calloc(2, sizeof *block);
    for (int round = 0; round < 1000 && shmem_my_pe() == 0; round++)
        library_copy(block);
    shmem_barrier_all();
    shmem_long_iget(pair, &box[2], 1, -1, 2, 1);
    shmem_long_p(&shared, shmem_my_pe(), 0);
    printf("%ld %ld\n", pair[0], pair[1]);
    shmem_finalize();
}
