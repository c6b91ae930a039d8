/* A local array exists at no agreed place on the other PEs.
 *
 * Run:     oshrun -np 4
 * Reports: error[not-symmetric]
 * Status:  70
 */
#include <shmem.h>

int main(void)
{
    shmem_init();
    int right = (shmem_my_pe() + 1) % shmem_n_pes();
    int edge[4] = {1, 2, 3, 4}, halo[4];
    shmem_int_get(halo, edge, 4, right); /* reported */
    shmem_finalize();
    return 0;
}
