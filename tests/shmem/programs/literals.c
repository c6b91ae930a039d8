/* Compound literals as arguments of the type-generic routines, and what looks like them. */
#include <shmem.h>
#include <stdio.h>

struct pair {
    int first, second;
};

static int values[12];
static double reals[2];
static uint64_t arrivals;

int main(int argc, char **argv)
{
    (void)argv;
    shmem_ctx_t context = SHMEM_CTX_DEFAULT;
    int one = argc, two[] = {13, 14};
    void *untyped = values;
    shmem_init();
    shmem_put(values, (int[]){one, 2}, 2, 0);
    shmem_put_nbi(values + 2, (const int[3]){[0] = 0, [2] = 3} + 2, 1, 0);
    shmem_put(context, values + 3, (int[]){one + 3, 5}, 2, 0);
    shmem_put_signal(values + 5, (int *)&(struct pair){6, 7}, 2, &arrivals, 1, SHMEM_SIGNAL_ADD, 0);
    shmem_p(values + 7, (int[]){0, 8}[one], 0);
    shmem_atomic_set(values + 8, (one + 8) << 0, 0);
    shmem_put(context, (int *)untyped + 9, two, (size_t)one * 2, one ? 0 : 2);
    shmem_p(context, (int *)untyped + 11, (int)shmem_g(context, (int *)untyped, 0) * 15, 0);
    shmem_quiet();
    shmem_iput(reals, (double[]){0.5, 0, one * 1.5}, 1, 2, 2, 0);
    shmem_wait_until_all_vector(values, 2, (int[]){0, 0}, SHMEM_CMP_EQ, (int[]){1, 2});
    shmem_finalize();
    for (size_t index = 0; index < sizeof values / sizeof *values; index++)
        printf("%d ", values[index]);
    printf("%g %g\n", reals[0], reals[1]);
    return 0;
}
