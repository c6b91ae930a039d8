/* The count is in elements, but is given in bytes.
 *
 * Run:     oshrun -np 4 --check
 * Reports: error[out-of-bounds]
 * Status:  70
 */
#include <shmem.h>

int main(void)
{
    shmem_init();
    long row[64] = {0};
    long *inbox = shmem_malloc(8 * sizeof *inbox); /* reported */
    if (shmem_my_pe() == 0)
        shmem_long_put(inbox, row, 8 * sizeof *inbox, 1); /* reported */
    shmem_free(inbox);
    shmem_finalize();
    return 0;
}
