/* A small job with many schedules: each PE draws so many tickets. See bench/explore. */
#include <shmem.h>
#include <stdlib.h>

static int counter;

int main(int argc, char **argv)
{
    shmem_init();
    for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 1; left > 0; left--)
        shmem_int_atomic_fetch_inc(&counter, 0);
    shmem_finalize();
}
