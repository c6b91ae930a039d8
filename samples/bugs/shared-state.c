/* Each PE moves to a folder of its own, but all PEs share one working directory.
 *
 * Run:     oshrun -np 4
 * Reports: warning[shared-state]
 * Status:  0
 */
#include <shmem.h>
#include <unistd.h>

int main(void)
{
    shmem_init();
    if (chdir(shmem_my_pe() % 2 ? "/" : "/tmp") != 0) /* reported */
        return 1;
    shmem_finalize();
    return 0;
}
