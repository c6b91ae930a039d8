/* The loop never ends, since its counter steps over the limit. Ctrl-C shows where it is.
 *
 * Run:     timeout --preserve-status -s INT 1 oshrun -np 4
 * Reports: error[interrupted]
 * Status:  130
 */
#include <shmem.h>

static volatile long sum;

static void count_to(unsigned limit)
{
    /* clang-format off */
    for (unsigned step = 0; step != limit; step += 2) sum += step; /* reported */
    /* clang-format on */
}

int main(void)
{
    shmem_init();
    if (shmem_my_pe() == 0)
        count_to(301);
    shmem_finalize(); /* reported */
    return 0;
}
