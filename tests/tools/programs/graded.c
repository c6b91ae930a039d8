/* Does what its argument says. */
#include <shmem.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static long flag, größe[4];

static void race(int me)
{
    if (me == 0)
        shmem_long_put(größe, (long[]){1, 2}, 2, 1); /* put */
    if (me == 1)
        shmem_long_g(&größe[1], 1); /* get */
}

int main(int argc, char **argv)
{
    const char *task = argc > 1 ? argv[1] : "";
    shmem_init();
    int me = shmem_my_pe(), npes = shmem_n_pes();
    if (!strcmp(task, "quiet") && me && !freopen("/dev/null", "w", stdout))
        return 1;
    for (int step = 0; step < 2; step++) {
        printf("PE %d of %d, step %d\n", me, npes, step);
        fputs(strcmp(task, "noisy") ? "" : "noise\n", stderr);
        shmem_barrier_all();
    }
    if (!strcmp(task, "row")) {
        printf("%d ", me);
        fflush(stdout);
    }
    if (!strcmp(task, "race"))
        race(me);
    if (!strcmp(task, "odd") && npes % 2)
        shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1); /* wait */
    if (!strcmp(task, "crash") && me == 0)
        abort(); /* crash */
    if (!strcmp(task, "warn") || !strcmp(task, "killed"))
        shmem_free(shmem_malloc((size_t)1 << 50)); /* warning */
    if (!strcmp(task, "killed")) {
        shmem_barrier_all();
        raise(SIGKILL);
    }
    while (!strcmp(task, "spin"))
        shmem_long_atomic_inc(&flag, 0);
    shmem_finalize();
    return !strcmp(task, "fail") ? npes : 0;
}
