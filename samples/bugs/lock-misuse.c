/* A function takes a lock that its caller already holds.
 *
 * Run:     oshrun -np 4
 * Reports: error[lock-misuse]
 * Status:  70
 */
#include <shmem.h>

static long lock, balance;

static void deposit(long amount)
{
    shmem_set_lock(&lock); /* reported */
    shmem_long_p(&balance, shmem_long_g(&balance, 0) + amount, 0);
    shmem_clear_lock(&lock);
}

int main(void)
{
    shmem_init();
    shmem_set_lock(&lock);
    deposit(5);
    shmem_clear_lock(&lock);
    shmem_finalize();
    return 0;
}
