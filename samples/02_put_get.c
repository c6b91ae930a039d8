/* Put and get, around a ring. Communication is one-sided: the PE whose memory is written or read
 * makes no call for it, and so must learn in some other way when the data is there. */
#include <shmem.h>
#include <stdio.h>

enum { COUNT = 8 };

static long value_of(int pe, int index)
{
    return 100L * pe + index;
}

int main(void)
{
    shmem_init();
    int me = shmem_my_pe(), npes = shmem_n_pes();
    int left = (me + npes - 1) % npes, right = (me + 1) % npes;

    /* The remote side of a transfer must be symmetric. The local side can be anywhere. */
    long *inbox = shmem_malloc(COUNT * sizeof *inbox);
    long letter[COUNT], copy[COUNT];
    for (int i = 0; i < COUNT; i++)
        letter[i] = value_of(me, i);

    /* A put returns once `letter` may be used again, which can be long before it arrives. */
    shmem_long_put(inbox, letter, COUNT, right);
    shmem_barrier_all(); /* completes every PE's puts */

    /* A get returns with the data. This one reads our own letter back. */
    shmem_long_get(copy, inbox, COUNT, right);

    int errors = 0;
    for (int i = 0; i < COUNT; i++)
        errors += inbox[i] != value_of(left, i) || copy[i] != letter[i];
    if (errors)
        printf("put_get: WRONG on PE %d\n", me);
    else if (me == 0)
        printf("PE 0 received %ld to %ld from PE %d\nput_get: ok\n", inbox[0], inbox[COUNT - 1],
               left);

    shmem_free(inbox);
    shmem_finalize();
    return errors != 0;
}
