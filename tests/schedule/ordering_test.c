/* Each program here has a twin with one step missing. The twin must fail within 20 seeds, and the
 * program itself under none. */
#include "tests/support/harness.h"

#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>

enum { SEEDS = 20, LENGTH = 8, SECRET = 42 };

struct scene {
    bool is_right;
    int me;
    long *data, *flag; /* symmetric and zeroed; data has LENGTH elements */
    uint64_t *signal;
    shmem_ctx_t context;
};

struct play {
    void (*act)(struct scene scene);
    bool is_right;
};

static int perform(void *argument)
{
    const struct play *play = argument;
    shmem_init();
    struct scene scene = {.is_right = play->is_right, .me = shmem_my_pe()};
    scene.data = shmem_calloc(LENGTH, sizeof(long));
    scene.flag = shmem_calloc(1, sizeof(long));
    scene.signal = shmem_calloc(1, sizeof(uint64_t));
    EXPECT(shmem_ctx_create(0, &scene.context) == 0);
    play->act(scene);
    shmem_finalize();
    return 0;
}

static struct result run_with_seed(int seed, int npes, struct play play)
{
    char text[16];
    snprintf(text, sizeof text, "%d", seed);
    setenv("SHMEMU_CHAOS", text, true);
    return run_pes(npes, perform, &play);
}

static void assert_always_passes(int npes, void (*act)(struct scene))
{
    for (int seed = 1; seed <= SEEDS; seed++)
        assert_clean(run_with_seed(seed, npes, (struct play){act, true}));
}

/* Any 20 seeds should do, so a fair share of them must show the bug. */
static void assert_only_twin_fails(int npes, void (*act)(struct scene))
{
    assert_always_passes(npes, act);
    int failures = 0;
    for (int seed = 1; seed <= SEEDS; seed++) {
        struct result result = run_with_seed(seed, npes, (struct play){act, false});
        assert_in_range(result.status, 0, 1);
        failures += result.status;
    }
    assert_in_range(failures, 3, SEEDS);
}

static void await_flag(struct scene scene)
{
    shmem_long_wait_until(scene.flag, SHMEM_CMP_EQ, 1);
}

static void expect_data_after_flag(struct scene scene, int pe)
{
    if (scene.me == pe) {
        await_flag(scene);
        EXPECT(scene.data[0] == SECRET);
    }
}

static void put_then_flag(struct scene scene)
{
    if (scene.me == 0) {
        shmem_long_p(scene.data, SECRET, 1);
        if (scene.is_right)
            shmem_fence();
        shmem_long_atomic_set(scene.flag, 1, 1);
    }
    expect_data_after_flag(scene, 1);
}

static void put_then_polled_flag(struct scene scene)
{
    if (scene.me == 0) {
        shmem_long_iput(scene.data, (long[]){SECRET, 0, SECRET}, 3, 2, 2, 1);
        if (scene.is_right)
            shmem_fence();
        shmem_long_p(scene.flag, 1, 1);
    } else if (scene.me == 1) {
        while (!shmem_long_test(scene.flag, SHMEM_CMP_EQ, 1))
            continue;
        EXPECT(scene.data[0] == SECRET && scene.data[1] == 0 && scene.data[3] == SECRET);
    }
}

static void put_then_fetching_flag(struct scene scene)
{
    if (scene.me == 0) {
        shmem_long_p(scene.data, SECRET, 1);
        if (scene.is_right)
            shmem_fence();
        shmem_long_atomic_fetch_inc(scene.flag, 1);
    }
    expect_data_after_flag(scene, 1);
}

static void flag_on_third_pe(struct scene scene)
{
    if (scene.me == 0) {
        shmem_long_p(scene.data, SECRET, 1);
        (scene.is_right ? shmem_quiet : shmem_fence)();
        shmem_long_atomic_set(scene.flag, 1, 2);
    } else if (scene.me == 2) {
        await_flag(scene);
        EXPECT(shmem_long_g(scene.data, 1) == SECRET);
    }
}

static void quiet_of_one_pe(struct scene scene)
{
    if (scene.me == 0) {
        shmem_long_p(scene.data, SECRET, 1);
        shmem_pe_quiet(&(int){scene.is_right ? 1 : 2}, 1);
        shmem_long_atomic_set(scene.flag, 1, 1);
    }
    expect_data_after_flag(scene, 1);
}

static int next_pe(struct scene scene)
{
    return (scene.me + 1) % shmem_n_pes();
}

static void ring_with_sync(struct scene scene)
{
    shmem_long_p(scene.data, SECRET, next_pe(scene));
    (scene.is_right ? shmem_barrier_all : shmem_sync_all)();
    EXPECT(scene.data[0] == SECRET);
}

static void count_with_sync(struct scene scene)
{
    shmem_long_atomic_inc(scene.data, 0);
    (scene.is_right ? shmem_barrier_all : shmem_sync_all)();
    EXPECT(shmem_long_atomic_fetch(scene.data, 0) == shmem_n_pes());
}

static void store_then_get(struct scene scene)
{
    scene.data[0] = SECRET;
    if (scene.is_right)
        shmem_barrier_all();
    EXPECT(shmem_long_g(scene.data, next_pe(scene)) == SECRET);
}

static void initialize_then_put(struct scene scene)
{
    scene.data[0] = -1;
    if (scene.is_right)
        shmem_barrier_all();
    shmem_long_p(scene.data, SECRET, next_pe(scene));
    shmem_barrier_all();
    EXPECT(scene.data[0] == SECRET);
}

static void read_get_nbi(struct scene scene)
{
    scene.data[0] = SECRET;
    shmem_barrier_all();
    shmem_long_get_nbi(&scene.data[1], scene.data, 1, next_pe(scene));
    (scene.is_right ? shmem_quiet : shmem_fence)();
    EXPECT(scene.data[1] == SECRET);
}

/* The fence orders the atomic, but not the value that it fetches. */
static void read_fetch_nbi(struct scene scene)
{
    scene.data[1] = -1;
    shmem_long_atomic_fetch_add_nbi(&scene.data[1], scene.data, SECRET, next_pe(scene));
    (scene.is_right ? shmem_quiet : shmem_fence)();
    long sum = shmem_long_atomic_fetch(scene.data, next_pe(scene));
    if (!scene.is_right && sum != SECRET)
        shmem_global_exit(3);
    EXPECT(scene.data[1] == 0);
}

static void reuse_put_nbi_source(struct scene scene)
{
    scene.data[1] = SECRET;
    shmem_long_put_nbi(scene.data, &scene.data[1], 1, next_pe(scene));
    if (scene.is_right)
        shmem_quiet();
    scene.data[1] = -1;
    shmem_barrier_all();
    EXPECT(scene.data[0] == SECRET);
}

static void barrier_on_other_context(struct scene scene)
{
    shmem_ctx_long_p(scene.context, scene.data, SECRET, next_pe(scene));
    if (scene.is_right)
        shmem_ctx_quiet(scene.context);
    shmem_barrier_all();
    EXPECT(scene.data[0] == SECRET);
}

static void fence_on_other_context(struct scene scene)
{
    if (scene.me == 0) {
        shmem_ctx_long_p(scene.context, scene.data, SECRET, 1);
        shmem_ctx_fence(scene.is_right ? scene.context : SHMEM_CTX_DEFAULT);
        shmem_ctx_long_atomic_set(scene.context, scene.flag, 1, 1);
    }
    expect_data_after_flag(scene, 1);
}

static void overwrite(struct scene scene)
{
    shmem_long_p(scene.data, -1, next_pe(scene));
    if (scene.is_right)
        shmem_fence();
    shmem_long_p(scene.data, SECRET, next_pe(scene));
    shmem_barrier_all();
    EXPECT(scene.data[0] == SECRET);
}

static void read_back(struct scene scene)
{
    shmem_long_p(scene.data, SECRET, next_pe(scene));
    if (scene.is_right)
        shmem_fence();
    EXPECT(shmem_long_g(scene.data, next_pe(scene)) == SECRET);
}

static void last_element_as_flag(struct scene scene)
{
    if (scene.me == 0) {
        long message[LENGTH] = {SECRET, [LENGTH - 1] = 1};
        shmem_long_put_signal(scene.data, message, LENGTH, scene.signal, 1, SHMEM_SIGNAL_SET, 1);
    } else if (scene.me == 1) {
        if (scene.is_right)
            shmem_signal_wait_until(scene.signal, SHMEM_CMP_EQ, 1);
        else
            shmem_long_wait_until(&scene.data[LENGTH - 1], SHMEM_CMP_EQ, 1);
        EXPECT(scene.data[0] == SECRET && scene.data[LENGTH - 1] == 1);
    }
}

static void signal_for_earlier_put(struct scene scene)
{
    if (scene.me == 0) {
        shmem_long_p(scene.data, SECRET, 1);
        if (scene.is_right)
            shmem_fence();
        shmem_long_put_signal(scene.flag, &(long){1}, 1, scene.signal, 1, SHMEM_SIGNAL_ADD, 1);
    } else if (scene.me == 1) {
        shmem_signal_wait_until(scene.signal, SHMEM_CMP_EQ, 1);
        EXPECT(scene.data[0] == SECRET);
    }
}

static void homemade_lock(struct scene scene)
{
    while (shmem_long_atomic_compare_swap(scene.flag, 0, 1, 0))
        continue;
    shmem_long_p(scene.data, shmem_long_g(scene.data, 1) + 1, 1);
    if (scene.is_right)
        shmem_quiet();
    shmem_long_atomic_set(scene.flag, 0, 0);
    shmem_barrier_all();
    EXPECT(shmem_long_g(scene.data, 1) == shmem_n_pes());
}

static void put_then_direct_store(struct scene scene)
{
    if (scene.me == 0) {
        long *flag = shmem_ptr(scene.flag, 1);
        shmem_long_p(scene.data, SECRET, 1);
        if (scene.is_right)
            shmem_fence();
        __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
    }
    expect_data_after_flag(scene, 1);
}

#define TWINS(act, npes)                   \
    TEST(act##_needs_its_step)             \
    {                                      \
        assert_only_twin_fails(npes, act); \
    }

/* clang-format off */
#define ALL_TWINS(X)                                                                    \
    X(put_then_flag, 2) X(put_then_polled_flag, 4) X(put_then_fetching_flag, 2)         \
    X(flag_on_third_pe, 3) X(quiet_of_one_pe, 3) X(ring_with_sync, 4)                   \
    X(count_with_sync, 4) X(store_then_get, 2) X(initialize_then_put, 4)                \
    X(read_get_nbi, 2) X(read_fetch_nbi, 2) X(reuse_put_nbi_source, 2)                  \
    X(barrier_on_other_context, 2) X(fence_on_other_context, 2) X(overwrite, 2)         \
    X(read_back, 2) X(last_element_as_flag, 2) X(signal_for_earlier_put, 2)             \
    X(homemade_lock, 4) X(put_then_direct_store, 2)

ALL_TWINS(TWINS)
/* clang-format on */

static void complete_implicitly(struct scene scene)
{
    shmem_set_lock(scene.flag);
    shmem_long_p(scene.data, shmem_long_g(scene.data, 0) + 1, 0);
    shmem_clear_lock(scene.flag);

    shmem_ctx_long_p(scene.context, &scene.data[1], SECRET, next_pe(scene));
    shmem_ctx_destroy(scene.context);
    shmem_sync_all();
    EXPECT(scene.data[1] == SECRET && shmem_long_g(scene.data, 0) == shmem_n_pes());

    shmem_long_p(&scene.data[2], SECRET, next_pe(scene));
    shmem_free(scene.flag);
    EXPECT(scene.data[2] == SECRET);

    shmem_long_p(&scene.data[3], SECRET, next_pe(scene));
    long *moved = shmem_realloc(scene.data, 1 << 16);
    EXPECT(moved[3] == SECRET);
}

TEST(unlock_destroy_free_and_realloc_complete)
{
    assert_always_passes(4, complete_implicitly);
}

/* More puts than are ever held, each too large for many to be, and one too large to hold. */
static void flood(struct scene scene)
{
    enum { SMALL_PUTS = 1000, LARGE_PUTS = 5, LARGE = 7 << 20, HUGE = 9 << 20 };
    for (long count = 1; count <= SMALL_PUTS; count++) {
        shmem_long_p(scene.data, count, next_pe(scene));
        shmem_fence();
    }
    char *target = shmem_malloc(HUGE), *source = calloc(HUGE, 1);
    for (int count = 1; count <= LARGE_PUTS + 1; count++) {
        source[0] = source[LARGE - 1] = (char)count;
        shmem_putmem(target, source, count > LARGE_PUTS ? HUGE : LARGE, next_pe(scene));
        shmem_fence();
    }
    free(source);
    shmem_barrier_all();
    EXPECT(scene.data[0] == SMALL_PUTS);
    EXPECT(target[0] == LARGE_PUTS + 1 && target[LARGE - 1] == LARGE_PUTS + 1);
}

TEST(a_full_network_keeps_its_order)
{
    for (int seed = 1; seed <= 3; seed++)
        assert_clean(run_with_seed(seed, 2, (struct play){flood, true}));
}

#define TWIN_CASE(act, npes) CASE(act##_needs_its_step),

int main(void)
{
    const struct CMUnitTest cases[] = {CASE(unlock_destroy_free_and_realloc_complete),
                                       CASE(a_full_network_keeps_its_order), ALL_TWINS(TWIN_CASE)};
    return RUN_CASES(cases);
}
