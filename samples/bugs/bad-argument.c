/* The comparison operator and the value have changed places.
 *
 * Run:     oshrun -np 4
 * Reports: error[bad-argument]
 * Status:  70
 */
#include <shmem.h>

static int total;

int main(void)
{
    shmem_init();
    shmem_int_atomic_add(&total, 25, 0);
    if (shmem_my_pe() == 0)
        shmem_int_wait_until(&total, 100, SHMEM_CMP_EQ); /* reported */
    shmem_finalize();
    return 0;
}
