/* One PE replaces itself with another program. That is valid on a cluster, but here it would
 * replace the whole job.
 *
 * Run:     oshrun -np 4
 * Reports: error[shared-process]
 * Status:  70
 */
#include <shmem.h>
#include <unistd.h>

int main(void)
{
    shmem_init();
    int me = shmem_my_pe();
    shmem_finalize();
    if (me == 0 && execlp("date", "date", NULL) != 0) /* reported */
        return 1;
    return 0;
}
