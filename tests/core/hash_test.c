#include "core/hash.h"
#include "tests/support/harness.h"

enum { KEYS = 4096 };

/* With as many buckets as keys, chosen by the low bits as uthash does. */
static int longest_chain(uint64_t series_step, uint64_t number_step)
{
    int chains[KEYS] = {0}, longest = 0;
    for (uint64_t key = 0; key < KEYS; key++) {
        int length = ++chains[hash_serial(key * series_step, key * number_step) % KEYS];
        longest = length > longest ? length : longest;
    }
    return longest;
}

TEST(no_stride_makes_a_long_chain)
{
    for (uint64_t step = 1; step < (uint64_t)1 << 40; step *= 2) {
        assert_in_range(longest_chain(0, step), 1, 10);
        assert_in_range(longest_chain(0, step + 1), 1, 10);
        assert_in_range(longest_chain(step, 0), 1, 10);
        assert_in_range(longest_chain(step, step), 1, 10);
    }
}

int main(void)
{
    const struct CMUnitTest cases[] = {CASE(no_stride_makes_a_long_chain)};
    return RUN_CASES(cases);
}
