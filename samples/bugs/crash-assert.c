/* The work does not divide evenly, and the last PE is left with more.
 *
 * Run:     oshrun -np 4
 * Reports: error[crash]
 * Status:  134
 */
#include <assert.h>
#include <shmem.h>

int main(void)
{
    shmem_init();
    int share = 10 / shmem_n_pes();
    if (shmem_my_pe() == shmem_n_pes() - 1)
        share += 10 % shmem_n_pes();
    assert(share <= 3); /* reported */
    shmem_finalize();
    return 0;
}
