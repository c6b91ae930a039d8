/* Uses of fresh memory. With a second argument, the memory is set first. */
#include <mpi.h>
#include <shmem.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

enum { COUNT = 8 };

struct slot {
    long key, value;
};

static const char *scenario;
static long result[COUNT], total;
static double real_total;

static int is(const char *name)
{
    return strcmp(scenario, name) == 0;
}

__attribute__((noinline)) static long look_up(const struct slot *slots)
{
    struct slot slot = *slots;
    return slot.key ? slot.value : 0;
}

static void copy(long *block, int other)
{
    struct slot *slots = shmem_malloc(4 * sizeof *slots);
    slots[0].key = 0;
    slots[1] = slots[2];
    slots[3].key |= 2;
    total = look_up(slots);
    for (int index = 0; index < COUNT; index++)
        result[index] = block[index];
    for (int index = 0; index < COUNT / 2; index++) {
        long swapped = block[index];
        block[index] = block[COUNT - 1 - index];
        block[COUNT - 1 - index] = swapped;
    }
    shmem_barrier_all();
    memcpy(slots, block, sizeof result);
    shmem_long_get(result, block, COUNT, other);
    shmem_long_broadcast(SHMEM_TEAM_WORLD, (long *)shmem_malloc(sizeof result), block, COUNT, 0);
    shmem_barrier_all();
    shmem_long_atomic_swap(&block[0], 0, other);
    shmem_ulong_atomic_and((unsigned long *)&block[1], 0, other);
    shmem_long_p(&block[2], 0, other);
    shmem_fence();
    shmem_long_atomic_inc(&block[2], other);
    shmem_barrier_all();
    sscanf("x", "%c", (char *)&block[3]);
    shmem_long_test_any(block, COUNT, (int[COUNT]){0, 0, 0, 0, 1, 1, 1, 1}, SHMEM_CMP_EQ, 0);
}

static void accumulate(int is_set, int other)
{
    int *counter, one = 1;
    MPI_Win window;
    MPI_Init(NULL, NULL);
    MPI_Win_allocate(sizeof one, sizeof one, MPI_INFO_NULL, MPI_COMM_WORLD, &counter, &window);
    if (is_set)
        *counter = 0;
    if (is("window_reduction"))
        MPI_Allreduce(counter, &one, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    if (is("window_load"))
        printf("%d\n", *counter);
    MPI_Win_fence(0, window);
    MPI_Accumulate(&one, 1, MPI_INT, other, 0, 1, MPI_INT, MPI_SUM, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
    MPI_Finalize();
}

/* The second block takes the first one's place, and only its last flag is left unset. */
static void test_long_array(int is_set)
{
    enum { FLAGS = 1000 };
    for (int round = 0; round < 2; round++) {
        long *flags = shmem_malloc(FLAGS * sizeof *flags);
        memset(flags, 0, (FLAGS - (round && !is_set)) * sizeof *flags);
        for (int call = 0; call < 2; call++)
            shmem_long_test_any(flags, FLAGS, NULL, SHMEM_CMP_EQ, 1);
        shmem_free(flags);
    }
}

static void print_fresh(void)
{
    struct rusage usage;
    const long *huge = shmem_malloc((size_t)1 << 30), *zeros = shmem_calloc(1, sizeof *zeros);
    getrusage(RUSAGE_SELF, &usage);
    printf("%d %d %d\n", huge[0] != 0, *zeros != 0, usage.ru_maxrss > 256L << 10);
}

int main(int argc, char **argv)
{
    scenario = argv[1];
    shmem_init();
    int other = 1 - shmem_my_pe();
    long *block = shmem_calloc(1, sizeof *block);
    block = shmem_realloc(block, sizeof result); /* allocated */
    if (argc > 2)
        memset(block, 0, sizeof result);
    shmem_barrier_all();
    if (is("atomic"))
        shmem_long_atomic_add(&block[1], 1, other);
    if (is("signal"))
        shmem_long_put_signal(result, block, 1, (uint64_t *)&block[1], 1, SHMEM_SIGNAL_ADD, other);
    if (is("wait"))
        shmem_long_wait_until(&block[1], SHMEM_CMP_NE, 1);
    if (is("long_array"))
        test_long_array(argc > 2);
    if (is("reduction"))
        shmem_long_max_reduce(SHMEM_TEAM_WORLD, result, block, COUNT);
    if (is("load"))
        printf("%ld\n", block[1]);
    if (is("real_sum"))
        real_total += ((double *)block)[1];
    if (is("index"))
        result[0] = ((volatile unsigned char *)result)[block[1]];
    if (is("increment"))
        block[1]++;
    if (is("accumulate") || is("window_load") || is("window_reduction"))
        accumulate(argc > 2, other);
    if (is("copy"))
        copy(block, other);
    if (is("fresh"))
        print_fresh();
    shmem_finalize();
}
