#include "shmem/types.h"
#include "tests/shmem/jobs.h"

#include <time.h>

#define COMPARISONS(T, NAME)                                                               \
    static void compare_##NAME(void *memory)                                               \
    {                                                                                      \
        static const T values[] = {(T)-1, 0, 1};                                           \
        T *variable = memory;                                                              \
        for (size_t pair = 0; pair < 9; pair++) {                                          \
            T left = *variable = values[pair / 3], right = values[pair % 3];               \
            EXPECT(shmem_##NAME##_test(variable, SHMEM_CMP_EQ, right) == (left == right)); \
            EXPECT(shmem_##NAME##_test(variable, SHMEM_CMP_NE, right) == (left != right)); \
            EXPECT(shmem_test(variable, SHMEM_CMP_GT, right) == (left > right));           \
            EXPECT(shmem_test(variable, SHMEM_CMP_GE, right) == (left >= right));          \
            EXPECT(shmem_test(variable, SHMEM_CMP_LT, right) == (left < right));           \
            EXPECT(shmem_test(variable, SHMEM_CMP_LE, right) == (left <= right));          \
        }                                                                                  \
    }
STANDARD_AMO_TYPES(COMPARISONS)
SHORT_TYPES(COMPARISONS)

PE_TEST(comparisons_follow_the_type)
{
    void *memory = shmem_malloc(sizeof(long));
#define CALL_COMPARE(T, NAME) compare_##NAME(memory);
    STANDARD_AMO_TYPES(CALL_COMPARE)
    SHORT_TYPES(CALL_COMPARE)
}

PE_TEST(an_empty_set_returns_at_once)
{
    int *flags = shmem_calloc(2, sizeof *flags), excluded[] = {1, -1};
    size_t indices[2];
    shmem_int_wait_until_all(NULL, 0, NULL, SHMEM_CMP_EQ, 1);
    shmem_wait_until_all(flags, 2, excluded, SHMEM_CMP_EQ, 1);
    EXPECT(shmem_int_wait_until_any(NULL, 0, NULL, SHMEM_CMP_EQ, 1) == SIZE_MAX);
    EXPECT(shmem_wait_until_any(flags, 2, excluded, SHMEM_CMP_EQ, 1) == SIZE_MAX);
    EXPECT(shmem_int_wait_until_some_vector(NULL, 0, NULL, NULL, SHMEM_CMP_EQ, NULL) == 0);
    EXPECT(shmem_wait_until_some(flags, 2, indices, excluded, SHMEM_CMP_EQ, 1) == 0);
    EXPECT(shmem_test_all(flags, 1, excluded, SHMEM_CMP_EQ, 1) == 1);
}

PE_TEST(vectors_and_masks_select_the_right_variables)
{
    long *variables = shmem_malloc(4 * sizeof *variables), wanted[] = {0, 9, 2, 3};
    int excluded[] = {1, 0, 0, 0};
    size_t indices[4];
    for (int index = 0; index < 4; index++)
        variables[index] = index;
    EXPECT(shmem_test_some_vector(variables, 4, indices, excluded, SHMEM_CMP_EQ, wanted) == 2);
    EXPECT(indices[0] == 2 && indices[1] == 3);
    EXPECT(!shmem_test_all_vector(variables, 4, NULL, SHMEM_CMP_EQ, wanted));
    EXPECT(shmem_test_all_vector(variables, 4, NULL, SHMEM_CMP_LE, wanted));
    EXPECT(shmem_test_any_vector(variables, 4, NULL, SHMEM_CMP_LT, wanted) == 1);
    EXPECT(shmem_test_any(variables, 4, excluded, SHMEM_CMP_EQ, 0) == SIZE_MAX);
}

PE_TEST(any_reports_every_variable_in_time_even_between_other_arrays)
{
    int *flags = shmem_calloc(8, sizeof *flags);
    unsigned seen[2] = {0, 0};
    for (int turn = 0; turn < 200; turn++)
        seen[turn % 2] |= 1U << shmem_test_any(flags + turn % 2 * 4, 4, NULL, SHMEM_CMP_EQ, 0);
    EXPECT(seen[0] == 0xf && seen[1] == 0xf);
}

PE_TEST(each_pe_hears_once_from_every_other)
{
    int *flags = shmem_calloc((size_t)npes, sizeof *flags), heard[12] = {0};
    for (int pe = 0; pe < npes; pe++)
        shmem_atomic_set(&flags[me], 1, pe);
    for (int count = 0; count < npes; count++)
        EXPECT(heard[shmem_wait_until_any(flags, (size_t)npes, heard, SHMEM_CMP_NE, 0)]++ == 0);
    EXPECT(shmem_test_all(flags, (size_t)npes, NULL, SHMEM_CMP_EQ, 1));
}

static void wake_sleepers(int me, int npes)
{
    (void)npes;
    long *flag = shmem_calloc(1, sizeof *flag);
    if (me == 0) {
        nanosleep(&(struct timespec){.tv_nsec = 30000000}, NULL);
        shmem_long_atomic_set(flag, 5, 1);
        __atomic_store_n((long *)shmem_ptr(flag, 2), 5, __ATOMIC_RELEASE);
    } else {
        shmem_wait(flag, 0);
        EXPECT(shmem_long_test(flag, SHMEM_CMP_EQ, 5));
    }
}

TEST(a_sleeper_sees_an_atomic_and_a_plain_store)
{
    assert_clean(run_shmem(3, wake_sleepers));
}

MISTAKE(a_bad_comparison_is_refused, "bad-argument", "not a comparison operator")
{
    shmem_int_wait_until(shmem_malloc(4), 42, SHMEM_CMP_EQ);
}

MISTAKE(a_wait_that_nobody_ends_is_explained, "deadlock", "(now 0) to be at least 7")
{
    shmem_int_wait_until(shmem_calloc(1, 4), SHMEM_CMP_GE, 7);
}

PE_TEST(any_reports_every_variable_whatever_comes_between)
{
    enum { ARRAYS = 7, LENGTH = 3 };
    int *flags = shmem_calloc(ARRAYS * LENGTH, sizeof *flags), mask[LENGTH];
    unsigned seen = 0, seen_in[ARRAYS] = {0};
    for (int turn = 0; turn < 4000; turn++) {
        mask[0] = mask[1] = mask[2] = 0;
        seen |= 1U << shmem_test_any(flags, LENGTH, mask, SHMEM_CMP_EQ, 0);
        mask[0] = mask[1] = 1;
        EXPECT(shmem_wait_until_any(flags, LENGTH, mask, SHMEM_CMP_EQ, 0) == 2);
    }
    EXPECT(seen == 7);
    for (int turn = 0; turn < 4000; turn++)
        for (size_t array = 0; array < ARRAYS; array++)
            seen_in[array] |=
                1U << shmem_test_any(flags + array * LENGTH, LENGTH, NULL, SHMEM_CMP_EQ, 0);
    for (size_t array = 0; array < ARRAYS; array++)
        EXPECT(seen_in[array] == 7);
}

PE_TEST(any_reaches_all_of_a_long_array_among_many_short_ones)
{
    enum { LONG = 100, SHORT_ARRAYS = 6 };
    int *flags = shmem_calloc(LONG + SHORT_ARRAYS + 1, sizeof *flags);
    bool is_seen[LONG] = {0};
    for (int left = me ? 0 : LONG, turn = 0; left; turn++) {
        EXPECT(turn < 100 * LONG * LONG);
        size_t index = shmem_test_any(flags, LONG, NULL, SHMEM_CMP_EQ, 0);
        left -= !is_seen[index];
        is_seen[index] = true;
        for (int array = 0; array < SHORT_ARRAYS; array++)
            shmem_test_any(flags + LONG + array, 2, NULL, SHMEM_CMP_EQ, 0);
    }
}

PE_TEST(a_test_of_all_misses_no_change_behind_its_last_miss)
{
    enum { COUNT = 7 };
    int *flags = shmem_calloc(COUNT, sizeof *flags), excluded[COUNT] = {0};
    uint64_t seed = 1;
    for (int step = 0; step < 5000; step++) {
        size_t count = 1 + (step % 8 ? COUNT - 1 : random_below(&seed, COUNT)), unmet = 0;
        flags[random_below(&seed, COUNT)] = random_below(&seed, 5) != 0;
        excluded[random_below(&seed, COUNT)] = !random_below(&seed, 5);
        for (size_t index = 0; index < count; index++)
            unmet += !flags[index] && !excluded[index];
        EXPECT(shmem_test_all(flags, count, excluded, SHMEM_CMP_EQ, 1) == !unmet);
    }
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(comparisons_follow_the_type),
        CASE(an_empty_set_returns_at_once),
        CASE(vectors_and_masks_select_the_right_variables),
        CASE(any_reports_every_variable_in_time_even_between_other_arrays),
        CASE(each_pe_hears_once_from_every_other),
        CASE(a_sleeper_sees_an_atomic_and_a_plain_store),
        CASE(a_bad_comparison_is_refused),
        CASE(a_wait_that_nobody_ends_is_explained),
        CASE(any_reports_every_variable_whatever_comes_between),
        CASE(any_reaches_all_of_a_long_array_among_many_short_ones),
        CASE(a_test_of_all_misses_no_change_behind_its_last_miss),
    };
    return RUN_CASES(cases);
}
