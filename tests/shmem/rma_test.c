#include "shmem/types.h"
#include "tests/shmem/jobs.h"

#include <stdlib.h>
#include <string.h>

#define TYPED_RING(T, NAME)                                               \
    static void ring_of_##NAME(int me, int right, int left)               \
    {                                                                     \
        T *shared = shmem_calloc(8, sizeof(T));                           \
        T out[4] = {(T)me, (T)(me + 1), (T)(me + 2), (T)(me + 3)}, in[8]; \
        shmem_##NAME##_p(&shared[0], (T)(me + 7), right);                 \
        shmem_put(&shared[1], out, 2, right);                             \
        shmem_iput(SHMEM_CTX_DEFAULT, &shared[3], out, 2, 3, 2, right);   \
        shmem_##NAME##_put_nbi(&shared[7], &out[2], 1, right);            \
        shmem_barrier_all();                                              \
        EXPECT(shared[0] == (T)(left + 7) && shared[2] == (T)(left + 1)); \
        EXPECT(shared[4] == 0 && shared[5] == (T)(left + 3));             \
        EXPECT(shmem_g(&shared[7], right) == (T)(me + 2));                \
        shmem_ibget(in, &shared[1], 3, 4, 2, 2, right);                   \
        EXPECT(in[1] == (T)(me + 1) && in[3] == (T)(me + 3));             \
        shmem_free(shared);                                               \
    }
RMA_TYPES(TYPED_RING)

PE_TEST(every_type_goes_around_a_ring)
{
#define CALL_RING(T, NAME) ring_of_##NAME(me, (me + 1) % npes, (me + npes - 1) % npes);
    RMA_TYPES(CALL_RING)
}

typedef void block_routine(void *, const void *, ptrdiff_t, ptrdiff_t, size_t, size_t, int);
typedef void strided_routine(void *, const void *, ptrdiff_t, ptrdiff_t, size_t, int);

static const struct family {
    size_t size;
    strided_routine *iput, *iget;
    block_routine *ibput, *ibget;
} families[] = {
#define FAMILY(BITS) \
    {BITS / 8, shmem_iput##BITS, shmem_iget##BITS, shmem_ibput##BITS, shmem_ibget##BITS},
    SIZED_TYPES(FAMILY)};

enum { ARENA = 16 * 12 * 70 };

static void one_random_transfer(uint64_t *seed, unsigned char *shared, int peer)
{
    const struct family *family = &families[random_below(seed, COUNT_OF(families))];
    size_t size = family->size, block = 1 + random_below(seed, 3), count = random_below(seed, 70);
    size_t to_stride = block + random_below(seed, 9), from_stride = block + random_below(seed, 9);
    bool puts = random_below(seed, 2);

    _Alignas(16) unsigned char local[ARENA], model[ARENA];
    unsigned char *remote = shmem_ptr(shared, peer);
    for (size_t index = 0; index < ARENA; index++) {
        local[index] = (unsigned char)(index * 7 + count);
        remote[index] = (unsigned char)(index * 13 + block);
    }
    unsigned char *to = puts ? remote : local, *from = puts ? local : remote;
    memcpy(model, to, ARENA);
    for (size_t index = 0; index < count; index++)
        memcpy(model + index * to_stride * size, from + index * from_stride * size, block * size);

    void *dest = puts ? shared : local, *source = puts ? local : shared;
    ptrdiff_t dst = (ptrdiff_t)to_stride, sst = (ptrdiff_t)from_stride;
    if (block == 1)
        (puts ? family->iput : family->iget)(dest, source, dst, sst, count, peer);
    else
        (puts ? family->ibput : family->ibget)(dest, source, dst, sst, block, count, peer);
    shmem_quiet();
    EXPECT(memcmp(to, model, ARENA) == 0);
}

static void random_transfers(int me, int npes)
{
    unsigned char *shared = shmem_malloc(ARENA);
    uint64_t seed = (uint64_t)me;
    for (int round = 0; round < 400; round++)
        one_random_transfer(&seed, shared, (me + 1) % npes);
}

TEST(strided_transfers_match_a_plain_loop)
{
    assert_clean(run_shmem(2, random_transfers));
}

PE_TEST(zero_lengths_take_null_pointers)
{
    shmem_putmem(NULL, NULL, 0, 0);
    shmem_long_get_nbi(NULL, NULL, 0, 0);
    shmem_iget32(NULL, NULL, 1, 1, 0, 0);
    shmem_ibput64(NULL, NULL, 1, 1, 0, 5, 0);
    shmem_pe_quiet(NULL, 0);
    uint64_t *signal = shmem_calloc(1, sizeof *signal);
    shmem_putmem_signal(NULL, NULL, 0, signal, 1, SHMEM_SIGNAL_ADD, 0);
    shmem_barrier_all();
    EXPECT(me || shmem_signal_fetch(signal) == (uint64_t)npes);
}

static void backwards(int me, int npes)
{
    int *shared = shmem_calloc(3, sizeof *shared), values[] = {1, 2, 3};
    shmem_int_iput(&shared[2], values, -1, 1, 3, (me + 1) % npes);
    shmem_barrier_all();
    EXPECT(shared[0] == 3 && shared[2] == 1);
}

TEST(a_negative_stride_works_with_one_warning)
{
    struct result result = run_shmem(4, backwards);
    assert_status(result, 0);
    assert_contains(result.err, "warning[bad-argument]: the destination stride");
    assert_lacks(strstr(result.err, "warning[") + 1, "warning[");
}

MISTAKE(a_pe_past_the_last_is_refused, "bad-pe", "shmem_long_p names PE")
{
    shmem_long_p(shmem_malloc(8), 1, npes);
}

MISTAKE(a_negative_pe_is_refused, "bad-pe", "names PE -1")
{
    shmem_getmem(&me, shmem_malloc(8), sizeof me, -1);
}

MISTAKE(the_stack_is_not_symmetric, "not-symmetric", "the source of shmem_iget32")
{
    int32_t on_stack[4] = {0}, copy[4];
    shmem_iget32(copy, on_stack, 1, 1, 4, 0);
}

MISTAKE(another_pes_pointer_is_not_symmetric, "not-symmetric", "this PE's own address")
{
    shmem_int_p(shmem_ptr(shmem_malloc(4), (me + 1) % npes), 1, 0);
}

MISTAKE(a_null_local_buffer_is_refused, "bad-argument", "null pointer")
{
    shmem_putmem(shmem_malloc(8), NULL, 8, 0);
}

MISTAKE(running_off_the_heap_is_refused, "out-of-bounds", "symmetric heap")
{
    shmem_putmem(shmem_malloc(8), &me, (size_t)1 << 40, 0);
}

MISTAKE(a_count_that_wraps_around_is_refused, "out-of-bounds", "more bytes than memory has")
{
    shmem_put64(shmem_malloc(8), &me, ((size_t)1 << 61) + 1, 0);
}

MISTAKE(a_stride_that_wraps_around_is_refused, "out-of-bounds", "more bytes than memory has")
{
    int32_t values[5] = {0};
    shmem_iput32(shmem_malloc(64), values, (ptrdiff_t)1 << 60, 1, 5, 0);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(every_type_goes_around_a_ring),        CASE(strided_transfers_match_a_plain_loop),
        CASE(zero_lengths_take_null_pointers),      CASE(a_negative_stride_works_with_one_warning),
        CASE(a_pe_past_the_last_is_refused),        CASE(a_negative_pe_is_refused),
        CASE(the_stack_is_not_symmetric),           CASE(another_pes_pointer_is_not_symmetric),
        CASE(a_null_local_buffer_is_refused),       CASE(running_off_the_heap_is_refused),
        CASE(a_count_that_wraps_around_is_refused), CASE(a_stride_that_wraps_around_is_refused),
    };
    return RUN_CASES(cases);
}
