/* Runs the scenario that its argument names, on two PEs. All but the valid_ ones break a rule. */
#define _POSIX_C_SOURCE 200809L
#include <complex.h>
#include <pthread.h>
#include <shmem.h>
#include <string.h>

static int me, other;
static long table[10], local[1000], flag, syncs[2][SHMEM_SYNC_SIZE], work[16], short_work[8];
static long blank_sync[SHMEM_SYNC_SIZE], short_sync[2] = {SHMEM_SYNC_VALUE, SHMEM_SYNC_VALUE};
static _Alignas(64) int odd[3] = {1}, after_odd[3] __attribute__((used)) = {1};
static _Alignas(64) char bytes[256];
static shmem_ctx_t ctx;

/* Hides an index from the compiler's own warnings. */
static int hidden(int index)
{
    volatile int copy = index;
    return copy;
}

static long *longs(size_t count)
{
    return shmem_calloc(count, sizeof(long));
}

static long *freed(void)
{
    long *block = longs(10);
    shmem_long_g(block, other);
    shmem_free(block);
    longs(10);
    return block;
}

static long *shrunk(void)
{
    long *block = longs(10);
    shmem_long_g(block + 9, other);
    return shmem_realloc(block, 5 * sizeof *block);
}

static long *moved(void)
{
    long *block = longs(10);
    longs(10);
    shmem_realloc(block, 1 << 20);
    return block;
}

static long *second_block(void)
{
    longs(10);
    return longs(10);
}

static void broadcast(long *sync)
{
    shmem_broadcast64(table, local, 1, 0, 0, 0, 2, sync);
}

static void *get_one(void *unused)
{
    shmem_ctx_long_g(ctx, &flag, other);
    return unused;
}

static void *wait_for_ever(void *unused)
{
    shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
    return unused;
}

static void *synchronize(void *unused)
{
    shmem_barrier_all();
    return unused;
}

static void *finalize(void *unused)
{
    shmem_finalize();
    return unused;
}

static void *get_for_long(void *source)
{
    static _Thread_local char copy[1 << 16];
    for (int round = 0; round < 50000 && !copy[0]; round++)
        shmem_ctx_getmem(ctx, copy, source, sizeof copy, other);
    return NULL;
}

static void in_thread(void *(*body)(void *))
{
    pthread_t thread;
    pthread_create(&thread, NULL, body, NULL);
    pthread_join(thread, NULL);
}

/* On PE 0 alone, and PE 1 never answers, so the first to block stays there. */
static void in_two_threads(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    if (me == 1)
        wait_for_ever(NULL);
    pthread_create(&thread, NULL, body, argument);
    body(argument);
}

static void valid_bounds(void)
{
    long *blocks[40];
    for (int index = 0; index < 40; index++)
        blocks[index] = longs(10);
    for (int index = 0; index < 80; index++)
        shmem_long_get(local, blocks[index % 40], 10, other);
    shmem_long_iget(local, table, 1, 3, 4, other);
    shmem_long_ibget(local, blocks[0], 2, 4, 2, 3, other);
    shmem_long_put(blocks[0] + 10, NULL, 0, other);
    shmem_putmem(bytes + 1, "a literal", 10, other);
    shmem_long_get(local, (long *)shmem_realloc(blocks[39], 800) + 90, 10, other);
}

static void valid_overlaps(void)
{
    shmem_long_iput(local, local + 1, 2, 2, 100, me);
    shmem_quiet();
    shmem_long_put(local, local + 10, 10, me);
    shmem_barrier_all();
    if (me == 0)
        shmem_long_put(table, table, 10, other);
    shmem_barrier_all();
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, table, table, 10);
    shmem_long_broadcast(SHMEM_TEAM_WORLD, table, table, 10, 0);
    double complex *halfway = (void *)(longs(5) + 1);
    shmem_complexd_sum_reduce(SHMEM_TEAM_WORLD, halfway, halfway, 2);
}

static void valid_syncs(void)
{
    shmem_barrier(0, 0, 2, syncs[0]);
    shmem_barrier(0, 0, 2, syncs[0]);
    broadcast(syncs[1]);
    shmem_barrier_all();
    shmem_long_sum_to_all(local, local, 31, 0, 0, 2, work, syncs[1]);
    shmem_long_sum_to_all(table, table, 10, 0, 0, 2, short_work, syncs[0]);
}

static void *synchronize_on(void *sync)
{
    for (int round = 0; round < 50; round++)
        shmem_barrier(0, 0, 2, sync);
    return NULL;
}

static void valid_threads(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, synchronize_on, syncs[me]);
    synchronize_on(syncs[other]);
    pthread_join(thread, NULL);
}

static void valid_serialized(void)
{
    shmem_ctx_create(SHMEM_CTX_SERIALIZED, &ctx);
    in_thread(get_one);
    in_thread(synchronize);
    get_one(NULL);
}

#define SCENARIO(name, ...)      \
    if (!strcmp(chosen, name)) { \
        __VA_ARGS__;             \
        return 0;                \
    }

static int run(const char *chosen)
{
    size_t indices[10];
    long *block;
    SCENARIO("block", shmem_long_put(longs(10) + 2, local, 9, other))
    SCENARIO("block_strided", shmem_long_iget(local, longs(10), 1, 3, 6, other))
    SCENARIO("block_blocks", shmem_long_ibput(longs(10), local, 4, 3, 3, 3, other))
    SCENARIO("block_local", shmem_long_get(longs(10), local, 11, other))
    SCENARIO("block_padding", shmem_char_p((char *)shmem_malloc(5) + 5, 0, other))
    SCENARIO("block_far", shmem_long_p(longs(10) + 100000, 0, other))
    SCENARIO("before_first", shmem_long_p(longs(10) + hidden(-1), 0, other))
    SCENARIO("before_second", shmem_long_p(second_block() + hidden(-1), 0, other))
    SCENARIO("shrunk", shmem_long_g(shrunk() + 9, other))
    SCENARIO("global", shmem_long_put(table, longs(11), 11, other))
    SCENARIO("global_far", shmem_long_iget(local, table, 1, 5000, 1000, other))
    SCENARIO("global_padding", shmem_int_p(odd + hidden(3), 0, other))
    SCENARIO("atomic", shmem_long_atomic_inc(longs(1) + 1, other))
    SCENARIO("watch", shmem_long_test_some(longs(9), 10, indices, NULL, SHMEM_CMP_EQ, 0))
    SCENARIO("fcollect", shmem_long_fcollect(SHMEM_TEAM_WORLD, longs(10), local, 6))
    SCENARIO("collect", shmem_long_collect(SHMEM_TEAM_WORLD, longs(10), local, 5 + (size_t)me))
    SCENARIO("freed", shmem_long_g(freed(), other))
    SCENARIO("freed_local", shmem_long_put(table, freed(), 1, other))
    SCENARIO("freed_lock", shmem_set_lock(freed()))
    SCENARIO("moved", shmem_long_g(moved(), other))
    SCENARIO("misaligned", shmem_put32(bytes + 2, local, 1, other))
    SCENARIO("misaligned_atomic", shmem_long_atomic_inc((void *)(bytes + hidden(4)), other))
    SCENARIO("stride", shmem_long_iput(table, local, 0, 1, 2, other))
    SCENARIO("overlap", shmem_long_put(table + 2, table, 5, me))
    SCENARIO("overlap_strided", shmem_long_iput(local, local + 1, 3, 2, 10, me))
    SCENARIO("overlap_pointer", shmem_long_get(shmem_ptr(table, other), table, 1, other))
    SCENARIO(
        "overlap_signal", block = longs(4),
        shmem_long_put_signal(block, local, 4, (uint64_t *)block + 3, 1, SHMEM_SIGNAL_SET, other))
    SCENARIO("overlap_collective", shmem_long_fcollect(SHMEM_TEAM_WORLD, table, table, 2))
    SCENARIO("overlap_work", shmem_long_sum_to_all(table, work, 4, 0, 0, 2, work, syncs[0]))
    SCENARIO("sync_blank", shmem_barrier(0, 0, 2, blank_sync))
    SCENARIO("sync_short", shmem_barrier(0, 0, 2, short_sync))
    SCENARIO("sync_reused", broadcast(syncs[0]), broadcast(syncs[0]))
    SCENARIO("sync_differs", shmem_barrier(0, 0, 2, syncs[me]))
    SCENARIO("source_differs", shmem_long_fcollect(SHMEM_TEAM_WORLD, table, local + me, 1))
    SCENARIO("work_short", shmem_long_sum_to_all(local, local, 16, 0, 0, 2, short_work, syncs[0]))
    SCENARIO("private", shmem_ctx_create(SHMEM_CTX_PRIVATE, &ctx), in_thread(get_one),
             shmem_ctx_destroy(ctx))
    SCENARIO("shared_context", shmem_ctx_create(SHMEM_CTX_SERIALIZED, &ctx),
             in_two_threads(get_for_long, shmem_calloc(1 << 16, 1)))
    SCENARIO("single", in_thread(get_one))
    SCENARIO("funneled", in_thread(get_one))
    SCENARIO("serialized", in_two_threads(wait_for_ever, NULL))
    SCENARIO("finalizer", in_thread(finalize))
    SCENARIO("team", in_two_threads(synchronize, NULL))
    SCENARIO("valid_bounds", valid_bounds())
    SCENARIO("valid_overlaps", valid_overlaps())
    SCENARIO("valid_syncs", valid_syncs())
    SCENARIO("valid_threads", valid_threads())
    SCENARIO("valid_serialized", valid_serialized())
    return 1;
}

int main(int argc, char **argv)
{
    const char *chosen = argv[argc - 1];
    int level = strstr(chosen, "single")       ? SHMEM_THREAD_SINGLE
                : strstr(chosen, "funneled")   ? SHMEM_THREAD_FUNNELED
                : strstr(chosen, "serialized") ? SHMEM_THREAD_SERIALIZED
                                               : SHMEM_THREAD_MULTIPLE;
    shmem_init_thread(level, &level);
    me = shmem_my_pe();
    other = 1 - me;
    ctx = SHMEM_CTX_DEFAULT;
    for (int index = 0; index < SHMEM_SYNC_SIZE; index++)
        syncs[0][index] = syncs[1][index] = SHMEM_SYNC_VALUE;
    shmem_barrier_all();
    int status = run(chosen);
    shmem_finalize();
    return status;
}
