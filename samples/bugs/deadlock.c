/* A token goes round the ring, but nobody sends the first one.
 *
 * Run:     oshrun -np 4
 * Reports: error[deadlock]
 * Status:  70
 */
#include <shmem.h>

static int token;

int main(void)
{
    shmem_init();
    int right = (shmem_my_pe() + 1) % shmem_n_pes();
    shmem_int_wait_until(&token, SHMEM_CMP_EQ, 1); /* reported */
    shmem_int_atomic_set(&token, 1, right);
    shmem_finalize();
    return 0;
}
