/* Only the root calls the broadcast, but every PE must.
 *
 * Run:     oshrun -np 4
 * Reports: error[collective-mismatch]
 * Status:  70
 */
#include <shmem.h>

static int setting = 42, copy;

int main(void)
{
    shmem_init();
    if (shmem_my_pe() == 0)
        shmem_int_broadcast(SHMEM_TEAM_WORLD, &copy, &setting, 1, 0); /* reported */
    shmem_barrier_all();                                              /* reported */
    shmem_finalize();
    return 0;
}
