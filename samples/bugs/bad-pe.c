/* Each PE writes to its right neighbor, but the last one has none.
 *
 * Run:     oshrun -np 4
 * Reports: error[bad-pe]
 * Status:  70
 */
#include <shmem.h>

static int from_left;

int main(void)
{
    shmem_init();
    int me = shmem_my_pe();
    shmem_int_p(&from_left, me, me + 1); /* reported */
    shmem_finalize();
    return 0;
}
