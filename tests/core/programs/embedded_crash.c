/* A crash in the second of two jobs that the program starts itself. */
#include <shmem.h>
#include <shmemu.h>
#include <stddef.h>

static int store(void *target)
{
    shmem_init();
    if (shmem_my_pe() == 1)
        *(volatile int *)target = 1; /* store */
    shmem_finalize();
    return 0;
}

int main(void)
{
    int target;
    shmemu_run(2, store, &target);
    shmemu_run(2, store, NULL);
    return 0;
}
