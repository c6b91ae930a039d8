/* Replaces one routine, as a profiler does, and defines a name that the library must leave free. */
#include <pshmem.h>
#include <stdio.h>

double shmem_wtime(void);

static int barriers;

double shmem_wtime(void)
{
    return 0.5;
}

void shmem_barrier_all(void)
{
    barriers++;
    pshmem_barrier_all();
}

int main(void)
{
    shmem_init();
    shmem_free(shmem_malloc(8));
    shmem_barrier_all();
    shmem_finalize();
    printf("%d %.1f\n", barriers, shmem_wtime());
    return 0;
}
