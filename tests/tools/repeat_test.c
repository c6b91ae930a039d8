/* --repeat, with shell commands as the jobs. */
#include "tests/support/harness.h"

TEST(each_run_has_the_next_seed)
{
    assert_string_equal(run("oshrun --repeat 3 printenv SHMEMU_CHAOS").out, "1\n2\n3\n");
    assert_string_equal(run("oshrun --repeat 2 --chaos=9 printenv SHMEMU_CHAOS").out, "9\n10\n");
}

TEST(the_first_failure_ends_it_with_its_status)
{
    struct result result =
        run("oshrun --repeat 9 sh -c 'echo $SHMEMU_CHAOS; [ $SHMEMU_CHAOS != 2 ] || exit 70'");
    assert_status(result, 70);
    assert_string_equal(result.out, "1\n2\n");
    assert_string_equal(result.err, "shmemu: run 2 of 9 failed, with --chaos=2\n");
}

TEST(a_crash_is_a_death_by_the_same_signal)
{
    assert_status(run("ulimit -c 0; exec oshrun --repeat 9 sh -c 'kill -SEGV $$'"), 128 + 11);
}

TEST(every_run_gets_the_same_input)
{
    assert_string_equal(run_cleanly("echo 5 | oshrun --repeat 3 cat"), "5\n5\n5\n");
    assert_string_equal(run_cleanly("seq 99999 | oshrun --repeat 2 wc -l"), "99999\n99999\n");
    assert_string_equal(run_cleanly("yes | oshrun --repeat 2 head -n 1"), "y\ny\n");
    assert_string_equal(
        run_cleanly("cd \"$SCRATCH\"; seq 2 >input; { read; oshrun --repeat 2 cat; } <input"),
        "2\n2\n");
}

TEST(progress_shows_on_a_terminal)
{
    const char *shown = run_cleanly("script -qec 'oshrun --repeat 2 true' /dev/null");
    assert_contains(shown, "run 2 of 2");
}

TEST(a_signal_reaches_the_job_and_stops_the_runs)
{
    struct result result = run("exec oshrun --repeat 9 sh -c 'trap \"echo heard; exit\" TERM; "
                               "kill $PPID; while :; do sleep 0.01; done'");
    assert_status(result, 128 + 15);
    assert_string_equal(result.out, "heard\n");
    assert_contains(result.err, "run 1 of 9 was interrupted");
}

/* cat ends only when the job and its feeder, which hold its pipe, are gone. */
TEST(nothing_outlives_a_killed_launcher)
{
    struct result result = run("yes | oshrun --repeat 9 sh -c 'kill -KILL $PPID; exec sleep 999' | "
                               "cat && echo gone");
    assert_string_equal(result.out, "gone\n");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(each_run_has_the_next_seed),
        CASE(the_first_failure_ends_it_with_its_status),
        CASE(a_crash_is_a_death_by_the_same_signal),
        CASE(every_run_gets_the_same_input),
        CASE(progress_shows_on_a_terminal),
        CASE(a_signal_reaches_the_job_and_stops_the_runs),
        CASE(nothing_outlives_a_killed_launcher),
    };
    return RUN_CASES(cases);
}
