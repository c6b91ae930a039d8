/* A block is read after it was freed.
 *
 * Run:     oshrun -np 4 --check
 * Reports: error[use-after-free]
 * Status:  70
 */
#include <shmem.h>
#include <stdio.h>

int main(void)
{
    shmem_init();
    int *result = shmem_calloc(1, sizeof *result); /* reported */
    shmem_free(result);                            /* reported */
    printf("%d\n", shmem_int_g(result, 0));        /* reported */
    shmem_finalize();
    return 0;
}
