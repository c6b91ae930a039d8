/* Nothing orders the two sets, so the first may arrive last. The program does not check its answer,
 * and only its output shows the mistake.
 *
 * Run:     oshrun -np 2 --repeat 20 --expect samples/bugs/wrong-output.txt
 * Reports: error[wrong-output]
 * Status:  70
 */
#include <shmem.h>
#include <stdio.h>

static long state;

int main(void)
{
    shmem_init();
    if (shmem_my_pe() == 0) {
        shmem_long_atomic_set(&state, 1, 1);
        shmem_long_atomic_set(&state, 2, 1);
    }
    shmem_barrier_all();
    if (shmem_my_pe() == 1)
        printf("state %ld\n", state);
    shmem_finalize();
    return 0;
}
