#include "tests/shmem/jobs.h"

#include <stdlib.h>
#include <string.h>

struct block {
    unsigned char *bytes, mark;
    size_t size;
};

/* Reads the neighbour's copy, which is only right if the block is at the same offset there. */
static void expect_marked(const struct block *block, size_t size, int pe)
{
    if (size) {
        EXPECT(shmem_uchar_g(block->bytes, pe) == block->mark);
        EXPECT(shmem_uchar_g(block->bytes + size - 1, pe) == block->mark);
    }
}

static void change_at_random(uint64_t *seed, struct block *block, int neighbour)
{
    size_t size = random_below(seed, 4) ? random_below(seed, 300) : random_below(seed, 400000);
    size_t alignment = (size_t)8 << random_below(seed, 12);
    expect_marked(block, block->size, neighbour);
    if (random_below(seed, 2)) {
        block->bytes = shmem_realloc(block->bytes, size);
        expect_marked(block, size < block->size ? size : block->size, neighbour);
    } else if (shmem_free(block->bytes), random_below(seed, 2)) {
        *block = (struct block){shmem_calloc(size, 1), 0, size};
        expect_marked(block, size, neighbour);
    } else {
        block->bytes = shmem_align(alignment, size);
        EXPECT((uintptr_t)block->bytes % alignment == 0);
    }
    EXPECT(!block->bytes == !size);
    shmem_barrier_all();
    block->size = size;
    block->mark = (unsigned char)(1 + random_below(seed, 255));
    if (size)
        memset(block->bytes, block->mark, size);
    shmem_barrier_all();
}

PE_TEST(blocks_stay_symmetric_and_keep_their_contents)
{
    struct block blocks[8] = {{0}};
    uint64_t seed = 7;
    for (int step = 0; step < 150; step++)
        change_at_random(&seed, &blocks[random_below(&seed, COUNT_OF(blocks))], (me + 1) % npes);
}

static void allocate_plenty(int me, int npes)
{
    size_t size = (size_t)1 << 30;
    char *block = shmem_calloc(size, 1);
    EXPECT(block);
    shmem_char_p(block + size - 1, 'x', (me + 1) % npes);
    shmem_barrier_all();
    EXPECT(block[size - 1] == 'x' && block[size / 2] == 0);
}

TEST(the_default_heap_is_large)
{
    assert_clean(run_shmem(2, allocate_plenty));
}

static void fill_a_mebibyte(int me, int npes)
{
    (void)npes;
    char *all = shmem_malloc(1 << 20);
    EXPECT(all && !shmem_malloc(1) && !shmem_calloc(SIZE_MAX / 2 + 2, 2));
    all[0] = (char)me;
    EXPECT(!shmem_realloc(all, 2 << 20) && all[0] == me);
    shmem_free(all);
    EXPECT(!shmem_malloc(SIZE_MAX) && shmem_malloc(1 << 20) == all);
}

TEST(a_request_that_does_not_fit_returns_null_everywhere)
{
    setenv("SHMEM_SYMMETRIC_SIZE", "1M", 1);
    struct result results[] = {run_shmem(3, fill_a_mebibyte), run_shmem(12, fill_a_mebibyte)};
    unsetenv("SHMEM_SYMMETRIC_SIZE");
    for (size_t index = 0; index < COUNT_OF(results); index++) {
        assert_status(results[index], 0);
        assert_contains(results[index].err, "warning[heap-full]");
        assert_contains(results[index].err, "SHMEM_SYMMETRIC_SIZE");
    }
}

static void allocate_unequally(int me, int npes)
{
    char *first = shmem_malloc(100 * ((size_t)me + 1)), *second = shmem_malloc(1);
    *second = 5;
    memset(first, 0, 100 * ((size_t)me + 1));
    shmem_barrier_all();
    EXPECT(shmem_char_g(second, (me + 1) % npes) == 5);
}

TEST(unequal_sizes_warn_and_stay_symmetric)
{
    struct result result = run_shmem(3, allocate_unequally);
    assert_status(result, 0);
    assert_contains(result.err, "warning[collective-mismatch]");
    assert_contains(result.err, "300 bytes");
}

MISTAKE(a_second_free_is_refused, "use-after-free", "already freed")
{
    void *block = shmem_malloc(8);
    shmem_free(block);
    shmem_free(block);
}

MISTAKE(freeing_the_middle_of_a_block_is_refused, "bad-argument", "did not return")
{
    shmem_free((char *)shmem_malloc(64) + 16);
}

MISTAKE(freeing_the_stack_is_refused, "bad-argument", "did not return")
{
    shmem_free(&me);
}

MISTAKE(freeing_different_blocks_is_a_mismatch, "collective-mismatch", "different blocks")
{
    void *first = shmem_malloc(8), *second = shmem_malloc(8);
    shmem_free(me ? first : second);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(blocks_stay_symmetric_and_keep_their_contents),
        CASE(the_default_heap_is_large),
        CASE(a_request_that_does_not_fit_returns_null_everywhere),
        CASE(unequal_sizes_warn_and_stay_symmetric),
        CASE(a_second_free_is_refused),
        CASE(freeing_the_middle_of_a_block_is_refused),
        CASE(freeing_the_stack_is_refused),
        CASE(freeing_different_blocks_is_a_mismatch),
    };
    return RUN_CASES(cases);
}
