/* Private memory that changes hands through the allocator, or from task to task. */
#include "tests/support/harness.h"

static struct result check(const char *scenario)
{
    return run("oshrun -np 1 --check %s %s",
               build("oshc++ --check -fopenmp", "tests/check/race/programs/reuse.cpp"), scenario);
}

TEST(a_new_block_has_no_past)
{
    assert_clean(check("malloc"));
    assert_clean(check("new"));
    assert_clean(check("array"));
}

TEST(tasks_may_use_their_threads_own_buffer)
{
    assert_clean(check("thread_local"));
}

TEST(deleting_a_buffer_in_use_is_a_race)
{
    assert_finding(check("early"), "race", "shmem_long_put_nbi");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_new_block_has_no_past),
        CASE(tasks_may_use_their_threads_own_buffer),
        CASE(deleting_a_buffer_in_use_is_a_race),
    };
    return RUN_CASES(cases);
}
