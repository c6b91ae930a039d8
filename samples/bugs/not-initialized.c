/* The library is called before shmem_init.
 *
 * Run:     oshrun -np 4
 * Reports: error[not-initialized]
 * Status:  70
 */
#include <shmem.h>

int main(void)
{
    long *counter = shmem_malloc(sizeof *counter); /* reported */
    shmem_init();
    shmem_free(counter);
    shmem_finalize();
    return 0;
}
