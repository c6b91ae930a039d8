/* PE 1 spins outside the library, where the seed cannot decide when it runs.
 *
 * Run:     oshrun -np 4 --chaos=1
 * Reports: warning[no-replay]
 * Status:  0
 */
#include <shmem.h>

static int spinning;
static volatile int ready;

int main(void)
{
    shmem_init();
    if (shmem_my_pe() == 0) {
        shmem_int_wait_until(&spinning, SHMEM_CMP_EQ, 1);
        shmem_int_atomic_set((int *)&ready, 1, 1);
        shmem_quiet();
    } else if (shmem_my_pe() == 1) {
        shmem_int_atomic_set(&spinning, 1, 0);
        while (!ready)
            continue;
    }
    shmem_finalize();
    return 0;
}
