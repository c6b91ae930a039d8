/* PE 1 polls a flag that goes to another PE. A loop like this may always be about to end, so no
 * deadlock can be proved.
 *
 * Run:     oshrun -np 4 --timeout 0.5
 * Reports: error[timeout]
 * Status:  124
 */
#include <shmem.h>

static int ready;

int main(void)
{
    shmem_init();
    if (shmem_my_pe() == 0)
        shmem_int_atomic_set(&ready, 1, 2);
    while (shmem_my_pe() == 1 && !shmem_int_test(&ready, SHMEM_CMP_EQ, 1)) /* reported */
        ;
    shmem_finalize(); /* reported */
    return 0;
}
