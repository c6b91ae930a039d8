/* PE 1 reads the value without waiting for the put that writes it.
 *
 * Run:     oshrun -np 4 --check
 * Reports: error[race]
 * Status:  70
 */
#include <shmem.h>
#include <stdio.h>

static int values[4];

int main(void)
{
    shmem_init();
    if (shmem_my_pe() == 0)
        shmem_int_put(values, (int[]){1, 2, 3, 4}, 4, 2); /* reported */
    if (shmem_my_pe() == 1)
        printf("%d\n", shmem_int_g(&values[3], 2)); /* reported */
    shmem_finalize();
    return 0;
}
