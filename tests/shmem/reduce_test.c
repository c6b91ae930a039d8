#include "shmem/types.h"
#include "tests/shmem/jobs.h"

#include <complex.h>

#define WORLD SHMEM_TEAM_WORLD

/* PE 0 gives -1, which is the largest of an unsigned type. */
#define ORDERED(T, NAME)                                            \
    static void ordered_##NAME(void *memory, int me, int npes)      \
    {                                                               \
        T *data = memory, first = (T)-1, last = (T)(npes - 2);      \
        data[0] = (T)(me - 1);                                      \
        shmem_##NAME##_max_reduce(WORLD, &data[1], data, 1);        \
        shmem_min_reduce(WORLD, &data[2], data, 1);                 \
        EXPECT(data[1] == (first > last ? first : last));           \
        EXPECT(data[2] == (npes == 1 || first < (T)1 ? first : 0)); \
    }
RMA_TYPES(ORDERED)

#define ARITHMETIC(T, NAME)                                                         \
    static void arithmetic_##NAME(void *memory, int me, int npes)                   \
    {                                                                               \
        T *data = memory;                                                           \
        data[0] = me ? 1 : 3;                                                       \
        shmem_##NAME##_sum_reduce(WORLD, &data[1], data, 1);                        \
        shmem_prod_reduce(WORLD, &data[2], data, 1);                                \
        shmem_sum_inscan(WORLD, &data[3], data, 1);                                 \
        EXPECT(data[1] == (T)(npes + 2) && data[2] == 3 && data[3] == (T)(me + 3)); \
    }
ARITHMETIC_TYPES(ARITHMETIC)

#define BITWISE(T, NAME)                                         \
    static void bitwise_##NAME(void *memory, int me, int npes)   \
    {                                                            \
        T *data = memory;                                        \
        data[0] = me ? 0x3 : 0x6;                                \
        shmem_##NAME##_and_reduce(WORLD, &data[1], data, 1);     \
        shmem_or_reduce(WORLD, &data[2], data, 1);               \
        shmem_xor_reduce(WORLD, &data[3], data, 1);              \
        EXPECT(npes == 1 || (data[1] == 0x2 && data[2] == 0x7)); \
        EXPECT(data[3] == (npes % 2 ? 0x6 : 0x5));               \
    }
BITWISE_REDUCTION_TYPES(BITWISE)

PE_TEST(every_operation_works_on_every_type)
{
#define CALL_ORDERED(T, NAME) ordered_##NAME(shmem_malloc(64), me, npes);
#define CALL_ARITHMETIC(T, NAME) arithmetic_##NAME(shmem_malloc(64), me, npes);
#define CALL_BITWISE(T, NAME) bitwise_##NAME(shmem_malloc(64), me, npes);
    RMA_TYPES(CALL_ORDERED)
    ARITHMETIC_TYPES(CALL_ARITHMETIC)
    BITWISE_REDUCTION_TYPES(CALL_BITWISE)
}

PE_TEST(complex_products_are_complex)
{
    double _Complex *data = shmem_malloc(2 * sizeof *data), expected = 1;
    data[0] = 1 + (double _Complex)I;
    shmem_complexd_prod_to_all(&data[1], data, 1, 0, 0, npes, shmem_malloc(8 * sizeof *data),
                               new_sync_array());
    for (int pe = 0; pe < npes; pe++)
        expected *= data[0];
    EXPECT(data[1] == expected);
}

/* Their sum depends on the order in which they are added. */
static double addend(int pe, size_t index)
{
    return (pe % 2 ? 1e16 : -1e16) / (double)(1 + (index + (size_t)pe) % 7) + pe;
}

static void expect_sums_below(const double *sums, size_t count, int end)
{
    for (size_t index = 0; index < count; index++) {
        double sum = 0;
        for (int pe = 0; pe < end; pe++)
            sum += addend(pe, index);
        EXPECT(sums[index] == sum);
    }
}

PE_TEST(sums_and_scans_in_place_add_in_pe_order)
{
    static const size_t counts[] = {1, 6, 7, 1024, 1025, 9001};
    int (*const routines[])(shmem_team_t, double *, const double *, size_t) = {
        shmem_double_sum_reduce, shmem_double_sum_inscan, shmem_double_sum_exscan};
    const int ends[] = {npes, me + 1, me};
    for (size_t size = 0; size < COUNT_OF(counts); size++)
        for (size_t kind = 0; kind < COUNT_OF(routines); kind++) {
            size_t count = counts[size];
            double *data = shmem_malloc((count + 1) * sizeof *data);
            for (size_t index = 0; index <= count; index++)
                data[index] = addend(me, index);
            EXPECT(routines[kind](WORLD, data, data, count) == 0);
            expect_sums_below(data, count, ends[kind]);
            EXPECT(data[count] == addend(me, count));
            shmem_free(data);
        }
}

static void sum_from_the_stack(int me, int npes)
{
    int *sum = shmem_malloc(sizeof *sum);
    shmem_int_sum_reduce(WORLD, sum, &me, 1);
    EXPECT(*sum == npes * (npes - 1) / 2);
}

TEST(a_source_that_is_not_symmetric_is_tolerated)
{
    struct result result = run_shmem(3, sum_from_the_stack);
    assert_status(result, 0);
    assert_contains(result.err, "warning[not-symmetric]: the source of shmem_int_sum_reduce");
}

MISTAKE(a_destination_must_be_symmetric, "not-symmetric", "the destination")
{
    shmem_int_sum_reduce(WORLD, &me, shmem_malloc(4), 1);
}

MISTAKE(different_counts_are_a_mismatch, "collective-mismatch", "with 100 elements")
{
    long *data = shmem_calloc(100, sizeof *data);
    shmem_long_sum_reduce(WORLD, data, data, me == 1 ? 100 : 1);
}

MISTAKE(different_types_are_a_mismatch, "collective-mismatch", "different types")
{
    void *data = shmem_calloc(1, 8);
    if (me)
        shmem_long_sum_reduce(WORLD, data, data, 1);
    else
        shmem_double_sum_reduce(WORLD, data, data, 1);
}

MISTAKE(different_operations_are_a_mismatch, "collective-mismatch", "different operations")
{
    int *data = shmem_calloc(1, sizeof *data);
    (me ? shmem_int_min_reduce : shmem_int_max_reduce)(WORLD, data, data, 1);
}

MISTAKE(a_partial_overlap_is_refused, "bad-argument", "overlap in part")
{
    int *data = shmem_calloc(3, sizeof *data);
    shmem_int_sum_reduce(WORLD, data + 1, data, 2);
}

PE_TEST(active_sets_reduce_the_unsigned_types)
{
    unsigned char *bytes = shmem_malloc(2);
    unsigned long long *words = shmem_malloc(2 * sizeof *words), top = 1ULL << 63;
    void *work = shmem_malloc(SHMEM_REDUCE_MIN_WRKDATA_SIZE * sizeof *words);
    bytes[0] = (unsigned char)(0x80 >> me % 2);
    words[0] = me == npes - 1 ? top : 1;
    shmem_uchar_or_to_all(bytes + 1, bytes, 1, 0, 0, npes, work, new_sync_array());
    shmem_ulonglong_max_to_all(words + 1, words, 1, 0, 0, npes, work, new_sync_array());
    EXPECT(bytes[1] == (npes > 1 ? 0xc0 : 0x80) && words[1] == top);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(every_operation_works_on_every_type),
        CASE(complex_products_are_complex),
        CASE(sums_and_scans_in_place_add_in_pe_order),
        CASE(a_source_that_is_not_symmetric_is_tolerated),
        CASE(a_destination_must_be_symmetric),
        CASE(different_counts_are_a_mismatch),
        CASE(different_types_are_a_mismatch),
        CASE(different_operations_are_a_mismatch),
        CASE(a_partial_overlap_is_refused),
        CASE(active_sets_reduce_the_unsigned_types),
    };
    return RUN_CASES(cases);
}
