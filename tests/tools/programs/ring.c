/* Valid as C and as C++. Prints "ring of N" if every PE has globals of its own. */
#include <shmem.h>
#include <stdio.h>

static int from_left = -1;

int main(void)
{
    shmem_init();
    int me = shmem_my_pe(), npes = shmem_n_pes();
    shmem_int_p(&from_left, me, (me + 1) % npes);
    shmem_barrier_all();
    if ((from_left + 1) % npes != me)
        return 1;
    if (me == 0)
        printf("ring of %d\n", npes);
    shmem_finalize();
    return 0;
}
