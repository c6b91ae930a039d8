/* The counter comes from shmem_malloc, and nobody sets it to zero.
 *
 * Run:     oshrun -np 4 --check
 * Reports: error[unwritten-memory]
 * Status:  70
 */
#include <shmem.h>

int main(void)
{
    shmem_init();
    long *counter = shmem_malloc(sizeof *counter);
    shmem_long_atomic_inc(counter, 0); /* reported */
    shmem_free(counter);
    shmem_finalize();
    return 0;
}
