/* A program in the old style. Its argument names what to do with its globals. */
#include <mpp/shmem.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

long initialized = 100;
static const int constant = 7;
static long part[4096], all[4096];

static int *local_static(void)
{
    static int zeroed;
    return &zeroed;
}

int main(int argc, char **argv)
{
    const char *scenario = argc > 1 ? argv[1] : "";
    start_pes(0);
    start_pes(0);
    int me = _my_pe(), last = _num_pes() - 1;
    initialized += me;
    *local_static() += me;
    shmem_barrier_all();

    if (strcmp(scenario, "read") == 0 && me == 0)
        printf("%ld %d %d\n", shmem_g(&initialized, last), shmem_g(&constant, last),
               shmem_g(local_static(), last));
    if (strcmp(scenario, "write-constant") == 0)
        shmem_int_p((int *)&constant, 1, last);
    if (strcmp(scenario, "overrun") == 0)
        shmem_long_iput(&initialized, &initialized, 1 << 20, 1, 2, last);
    if (strstr(scenario, "collect")) {
        (*scenario == 'f' ? shmem_long_fcollect : shmem_long_collect)(SHMEM_TEAM_WORLD, all, part,
                                                                      4096);
        puts("passed");
    }
    if (strcmp(scenario, "outlive") == 0 && me == 0) {
        usleep(20000);
        printf("%ld\n", shmem_g(&initialized, last));
    }
    if (strcmp(scenario, "global-exit") == 0) {
        printf("unfinished %d", me);
        shmem_barrier_all();
        if (me == last)
            shmem_global_exit(9);
        shmem_barrier_all();
        puts("passed");
    }
    return 0;
}
