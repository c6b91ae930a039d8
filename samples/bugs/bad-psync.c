/* The pSync array was never filled with SHMEM_SYNC_VALUE.
 *
 * Run:     oshrun -np 4 --check
 * Reports: error[bad-psync]
 * Status:  70
 */
#include <shmem.h>

static long psync[SHMEM_BARRIER_SYNC_SIZE];

int main(void)
{
    shmem_init();
    shmem_barrier(0, 0, shmem_n_pes(), psync); /* reported */
    shmem_finalize();
    return 0;
}
