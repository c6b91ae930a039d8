/* The symmetric heap is too small for the array.
 *
 * Run:     SHMEM_SYMMETRIC_SIZE=1M oshrun -np 4
 * Reports: warning[heap-full]
 * Status:  1
 */
#include <shmem.h>

int main(void)
{
    shmem_init();
    double *grid = shmem_malloc(1000 * 1000 * sizeof *grid); /* reported */
    if (!grid)
        shmem_global_exit(1);
    shmem_finalize();
    return 0;
}
