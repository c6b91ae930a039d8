/* Heap blocks, teams, contexts, locks and pending operations. */
#include "workloads.h"

#include <shmem.h>

static int next_pe(void)
{
    return (me + 1) % pes;
}

static long *symmetric_longs(int count)
{
    return shmem_calloc((size_t)count + 1, sizeof(long));
}

/* Every other block is freed, and its hole is too small for the blocks that follow. */
static void heap_blocks(int n)
{
    long **blocks = ARRAY(long *, n);
    for (int i = 0; i < n; i++) {
        blocks[i] = shmem_malloc(sizeof(long));
        shmem_long_p(blocks[i], i, next_pe());
    }
    for (int i = 0; i < n; i += 2)
        shmem_free(blocks[i]);
    for (int i = 0; i < n; i += 2)
        blocks[i] = shmem_malloc(200);
    for (int i = 0; i < n; i++)
        shmem_free(blocks[i]);
}

static void teams(int n)
{
    shmem_team_t *made = ARRAY(shmem_team_t, n);
    for (int i = 0; i < n; i++) {
        shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, pes, NULL, 0, &made[i]);
        shmem_team_sync(made[i]);
    }
    for (int i = 0; i < n; i++)
        shmem_team_destroy(made[i]);
}

/* One context on each team. */
static void team_contexts(int n)
{
    shmem_team_t *made = ARRAY(shmem_team_t, n);
    for (int i = 0; i < n; i++) {
        shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, pes, &(shmem_team_config_t){1},
                                 SHMEM_TEAM_NUM_CONTEXTS, &made[i]);
        shmem_team_create_ctx(made[i], 0, &(shmem_ctx_t){0});
    }
    for (int i = 0; i < n; i++)
        shmem_team_destroy(made[i]);
}

static void contexts(int n)
{
    shmem_ctx_t *made = ARRAY(shmem_ctx_t, n);
    long *array = symmetric_longs(n);
    for (int i = 0; i < n; i++) {
        shmem_ctx_create(0, &made[i]);
        shmem_ctx_long_p(made[i], &array[i], i, next_pe());
        shmem_ctx_fence(made[i]);
    }
    for (int i = 0; i < n; i++)
        shmem_ctx_destroy(made[i]);
}

static void held_locks(int n)
{
    long *locks = symmetric_longs(pes * n);
    for (int i = 0; i < n; i++)
        shmem_set_lock(&locks[me * n + i]);
    for (int i = 0; i < n; i++)
        shmem_clear_lock(&locks[me * n + i]);
}

static void pending_puts(int n)
{
    long *array = symmetric_longs(n), *values = ARRAY(long, n);
    for (int i = 0; i < n; i++)
        shmem_long_put_nbi(&array[i], &values[i], 1, next_pe());
}

static void pending_fetches(int n)
{
    long *array = symmetric_longs(n), *values = ARRAY(long, n);
    for (int i = 0; i < n; i++)
        shmem_long_atomic_fetch_add_nbi(&values[i], &array[i], 1, next_pe());
}

static void fenced_puts(int n)
{
    long *array = symmetric_longs(n);
    for (int i = 0; i < n; i++) {
        shmem_long_p(&array[i], i, next_pe());
        shmem_fence();
    }
}

/* Puts to the caller itself stay pending while it completes those to the other PE. */
static void partial_quiets(int n)
{
    long *own = symmetric_longs(n), *other = symmetric_longs(n);
    for (int i = 0; i < n; i++) {
        shmem_long_p(&own[i], i, me);
        shmem_long_p(&other[i], i, next_pe());
        shmem_pe_quiet((int[]){next_pe()}, 1);
    }
}

static void signals(int n)
{
    static uint64_t signal;
    long *array = symmetric_longs(n);
    for (int i = 0; i < n; i++)
        shmem_long_put_signal(&array[i], &(long){i}, 1, &signal, 1, SHMEM_SIGNAL_ADD, next_pe());
    shmem_signal_wait_until(&signal, SHMEM_CMP_EQ, (uint64_t)n);
}

static void active_set_arrays(int n)
{
    long *sync = symmetric_longs(n * SHMEM_BARRIER_SYNC_SIZE);
    for (long i = 0; i < (long)n * SHMEM_BARRIER_SYNC_SIZE; i++)
        sync[i] = SHMEM_SYNC_VALUE;
    shmem_barrier_all();
    for (long i = 0; i < n; i++)
        shmem_barrier(0, 0, pes, &sync[i * SHMEM_BARRIER_SYNC_SIZE]);
}

/* Each leaves a hole that is large enough for the next, but not aligned. */
static void aligned_blocks(int n)
{
    char **blocks = ARRAY(char *, n);
    for (int i = 0; i < n; i++)
        blocks[i] = shmem_align(1024, 64);
    for (int i = 0; i < n; i++)
        blocks[i] = shmem_realloc(blocks[i], 128);
    for (int i = 0; i < n; i++)
        shmem_free(blocks[i]);
}

/* All the contexts have an update of one counter pending. */
static void shared_counter(int n)
{
    static long counter;
    shmem_ctx_t *made = ARRAY(shmem_ctx_t, n);
    for (int i = 0; i < n; i++) {
        shmem_ctx_create(0, &made[i]);
        shmem_ctx_long_atomic_inc(made[i], &counter, 0);
        shmem_ctx_fence(made[i]);
    }
    for (int i = 0; i < n; i++)
        shmem_ctx_destroy(made[i]);
}

/* All the contexts have a get of one word pending, and a put from another. */
static void shared_words(int n)
{
    static long fetched, sent;
    shmem_ctx_t *made = ARRAY(shmem_ctx_t, n);
    long *array = symmetric_longs(n), *values = ARRAY(long, n);
    for (int i = 0; i < n; i++) {
        shmem_ctx_create(0, &made[i]);
        shmem_ctx_long_get_nbi(made[i], &values[i], &fetched, 1, 0);
        shmem_ctx_long_put_nbi(made[i], &array[i], &sent, 1, next_pe());
    }
    for (int i = 0; i < n; i++)
        shmem_ctx_destroy(made[i]);
}

/* Each context is gone before the next is made. */
static void brief_contexts(int n)
{
    static long counter;
    for (int i = 0; i < n; i++) {
        shmem_ctx_t context;
        shmem_ctx_create(0, &context);
        shmem_ctx_long_atomic_inc(context, &counter, 0);
        shmem_ctx_destroy(context);
    }
}

static void idle_contexts(int n)
{
    for (int i = 0; i < n; i++) {
        shmem_ctx_create(0, &(shmem_ctx_t){0});
        shmem_barrier_all();
    }
}

static void shared_source(int n)
{
    static const long source = 1;
    long *array = symmetric_longs(n);
    for (int i = 0; i < n; i++) {
        shmem_long_put_nbi(&array[i], &source, 1, next_pe());
        shmem_fence();
    }
    shmem_quiet();
}

static void fenced_fetches(int n)
{
    static long counter;
    long *array = symmetric_longs(n);
    for (int i = 0; i < n; i++) {
        shmem_long_p(&array[i], i, next_pe());
        shmem_fence();
        shmem_long_atomic_fetch_inc(&counter, next_pe());
    }
}

/* All are sent before the first is awaited. */
static void set_signals(int n)
{
    static uint64_t signal;
    long *array = symmetric_longs(n);
    for (int i = 0; i < n; i++) {
        shmem_long_put_signal(&array[i], &(long){i}, 1, &signal, (uint64_t)i + 1, SHMEM_SIGNAL_SET,
                              next_pe());
        shmem_fence();
    }
    for (int i = 0; i < n; i++)
        shmem_signal_wait_until(&signal, SHMEM_CMP_GT, (uint64_t)i);
}

/* PE 1 sets them one by one. Returns them to PE 0, and NULL to PE 1. */
static long *arriving_flags(int n)
{
    long *flags = symmetric_longs(n);
    for (int i = 0; me && i < n; i++) {
        shmem_long_atomic_set(&flags[i], 1, 0);
        shmem_quiet();
    }
    return me ? NULL : flags;
}

static void wait_until_all(int n)
{
    long *flags = arriving_flags(n);
    if (flags)
        shmem_long_wait_until_all(flags, (size_t)n, NULL, SHMEM_CMP_EQ, 1);
}

static void test_all(int n)
{
    long *flags = arriving_flags(n);
    while (flags && !shmem_long_test_all(flags, (size_t)n, NULL, SHMEM_CMP_EQ, 1))
        continue;
}

static void wait_until_any(int n)
{
    long *flags = arriving_flags(n);
    int *is_seen = ARRAY(int, n);
    shmem_barrier_all();
    for (int i = 0; flags && i < n; i++)
        is_seen[shmem_long_wait_until_any(flags, (size_t)n, is_seen, SHMEM_CMP_EQ, 1)] = 1;
}

static void lock_passes(int n)
{
    static long lock, counter;
    for (int i = 0; i < n; i++) {
        shmem_set_lock(&lock);
        shmem_long_p(&counter, shmem_long_g(&counter, 0) + 1, 0);
        shmem_clear_lock(&lock);
    }
}

const struct workload shmem_workloads[] = {
    {"heap_blocks", heap_blocks, .usual_size = 1000},
    {"teams", teams, .usual_size = 1000},
    {"team_contexts", team_contexts, .usual_size = 1000},
    {"contexts", contexts, .usual_size = 3000},
    {"held_locks", held_locks, .usual_size = 3000},
    {"pending_puts", pending_puts, .usual_size = 10000},
    {"pending_fetches", pending_fetches, .usual_size = 3000},
    {"fenced_puts", fenced_puts, .usual_size = 5000},
    {"fenced_puts_pes", fenced_puts, .usual_size = 500, .grows_pes = true},
    {"partial_quiets", partial_quiets, .usual_size = 3000},
    {"signals", signals, .usual_size = 3000},
    {"active_set_arrays", active_set_arrays, .usual_size = 1000},
    {"aligned_blocks", aligned_blocks, .usual_size = 1000},
    {"shared_counter", shared_counter, .usual_size = 1000},
    {"shared_words", shared_words, .usual_size = 1000},
    {"brief_contexts", brief_contexts, .usual_size = 1000},
    {"idle_contexts", idle_contexts, .usual_size = 1000},
    {"shared_source", shared_source, .usual_size = 3000},
    {"fenced_fetches", fenced_fetches, .usual_size = 3000},
    {"set_signals", set_signals, .usual_size = 3000},
    {"wait_until_all", wait_until_all, .usual_size = 3000},
    {"test_all", test_all, .usual_size = 3000},
    {"wait_until_any", wait_until_any, .usual_size = 3000},
    {"lock_passes", lock_passes, .usual_size = 3000},
    {0},
};
