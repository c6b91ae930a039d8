/* Programs that poll flags with their own loads. */
#include "tests/support/harness.h"
#include "tests/support/marks.h"

#define SOURCE "tests/check/race/programs/polls.c"

static const char *rebuilt(void)
{
    return build("oshcc --check -O2", SOURCE);
}

static void assert_only_the_poll_is_reported(const char *program)
{
    static const char *const ways[] = {"atomic", "put", "signal", "store", "c_atomic"};
    for (size_t index = 0; index < COUNT_OF(ways); index++) {
        struct result result = run("oshrun -np 2 --check %s %s", program, ways[index]);
        assert_finding(result, "race", "counts as a wait");
        assert_contains(result.err, " on turn,");
        if (occurrences(result.err, "error[") != 1)
            fail_msg("%s: %s", ways[index], result.err);
        assert_string_equal(result.out, "20\n");
    }
}

TEST(a_poll_is_reported_once_and_orders_what_follows)
{
    assert_only_the_poll_is_reported(rebuilt());
    assert_only_the_poll_is_reported(build("SHMEMU_CC=clang oshcc --check -O2", SOURCE));
}

TEST(a_suppressed_poll_orders_no_more_than_a_wait)
{
    const char *command = "oshrun -np 2 --check --suppress race:%s %s %s";
    const char *poll = marked("", SOURCE, "poll", "");
    assert_clean(run(command, poll, rebuilt(), "atomic"));
    assert_finding(run(command, poll, rebuilt(), "unfenced"), "race", "needs shmem_fence");
}

TEST(so_does_a_plain_load_and_a_poll_for_the_pes_own_flag)
{
    assert_clean(run("oshrun -np 2 --check --suppress await %s plain", rebuilt()));
    assert_clean(run("oshrun -np 1 --check --suppress await %s alone", rebuilt()));
}

TEST(under_the_scheduler_a_poll_is_a_wait)
{
    assert_clean(run("oshrun -np 2 --repeat 5 %s atomic", rebuilt()));
    assert_clean(run("oshrun -np 2 --repeat 5 %s c_atomic", rebuilt()));
    for (int seed = 1; seed <= 4; seed++) {
        const char *command = "oshrun -np 2 --chaos=%d %s unfenced";
        struct result first = run(command, seed, rebuilt());
        assert_clean(first);
        assert_string_equal(run(command, seed, rebuilt()).out, first.out);
    }
}

TEST(without_the_rebuild_a_race_names_the_flag_that_may_explain_it)
{
    struct result result = run("oshrun -np 2 --check %s get", build("oshcc", SOURCE));
    assert_finding(result, "race", "a poll may explain this");
    assert_contains(result.err, "'s shmem_uint64_atomic_set (line");
}

TEST(without_the_rebuild_a_spin_is_told_from_a_computation)
{
    const char *command = "oshrun -np 2 --chaos=1 %s %s";
    struct result result = run(command, build("oshcc", SOURCE), "atomic");
    assert_status(result, 0);
    assert_contains(result.err, "spins outside the library");
    assert_lacks(run(command, build("oshcc", SOURCE), "compute").err, "spins outside the library");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_poll_is_reported_once_and_orders_what_follows),
        CASE(a_suppressed_poll_orders_no_more_than_a_wait),
        CASE(so_does_a_plain_load_and_a_poll_for_the_pes_own_flag),
        CASE(under_the_scheduler_a_poll_is_a_wait),
        CASE(without_the_rebuild_a_race_names_the_flag_that_may_explain_it),
        CASE(without_the_rebuild_a_spin_is_told_from_a_computation),
    };
    return RUN_CASES(cases);
}
