/* Chaos through the launcher: the same seed gives the same run, and where it cannot, the job still
 * finishes and says so. */
#include "tests/support/harness.h"
#include "tests/support/marks.h"

#include <string.h>

static const char *scenes(void)
{
    return build("oshcc -O1 -pthread", "tests/schedule/programs/scenes.c");
}

static struct result play(const char *flags, const char *scene)
{
    return run("oshrun %s %s %s", flags, scenes(), scene);
}

static struct result assert_replays(const char *flags, const char *scene)
{
    struct result first = play(flags, scene);
    assert_lacks(first.err, "no-replay");
    for (int again = 0; again < 3; again++) {
        struct result next = play(flags, scene);
        assert_status(next, first.status);
        assert_string_equal(next.out, first.out);
    }
    return first;
}

TEST(a_seed_replays_and_another_differs)
{
    struct result first = assert_replays("-np 8 --chaos=1", "chatter");
    struct result second = assert_replays("-np 8 --chaos=2", "chatter");
    assert_clean(first);
    assert_int_equal(occurrences(first.out, "draws"), 24);
    assert_string_not_equal(first.out, second.out);
}

TEST(timing_changes_nothing)
{
    struct result plain = assert_replays("-np 4 --chaos=3", "dawdle");
    struct result pinned = run("cpu=$(taskset -cp $$ | grep -o '[0-9]*$'); taskset -c $cpu "
                               "oshrun -np 4 --chaos=3 %s dawdle",
                               scenes());
    assert_clean(pinned);
    assert_string_equal(pinned.out, plain.out);
}

TEST(other_observers_change_nothing)
{
    struct result plain = play("-np 4 --chaos=4", "chatter");
    struct result traced = play("-np 4 --chaos=4 --trace \"$SCRATCH/trace.json\"", "chatter");
    assert_status(traced, 0);
    assert_string_equal(traced.out, plain.out);
    assert_clean(assert_replays("-np 4 --chaos=4 --check", "chatter"));
}

/* The pause is longer than any PE may keep its turn. */
TEST(a_pause_in_gdb_changes_nothing)
{
    struct result plain = play("-np 4 --chaos=5", "chatter");
    struct result debugged =
        run("printf '%%s\\n' 'break report' \"run chatter >$SCRATCH/out\" continue 'shell sleep 2' "
            "next next delete continue | oshrun -np 4 --chaos=5 --gdb %s",
            scenes());
    assert_contains(debugged.out, "exited normally");
    assert_lacks(debugged.err, "no-replay");
    assert_string_equal(run_cleanly("cat \"$SCRATCH/out\""), plain.out);
}

TEST(a_slow_reader_changes_nothing)
{
    struct result slow = play("-np 4 --chaos=5", "ramble | (sleep 2; cksum)");
    assert_clean(slow);
    assert_string_equal(slow.out, play("-np 4 --chaos=5", "ramble | cksum").out);
}

TEST(a_job_that_ends_early_replays_to_its_last_line)
{
    assert_status(assert_replays("-np 4 --chaos=6", "end_by_exit"), 5);
    assert_finding(assert_replays("-np 4 --chaos=6", "end_by_finding"), "bad-pe", "--chaos=6");
    struct result aborted = assert_replays("-np 4 --chaos=6", "end_by_abort");
    assert_status(aborted, 134);
    assert_contains(aborted.err, "to replay this run: oshrun -np 4 --chaos=6 ");
}

TEST(the_printed_command_replays)
{
    static const char lead_in[] = "shmemu: to replay this run: ";
    struct result first = play("-np 3 --chaos", "end_by_exit \"it's  \\$HOME\" ''");
    assert_contains(first.err, lead_in);
    struct result again = run("%s", strstr(first.err, lead_in) + strlen(lead_in));
    assert_status(again, 5);
    assert_contains(again.out, "with 4 arguments");
    assert_string_equal(again.out, first.out);
    assert_string_equal(again.err, first.err);
}

TEST(repeat_stops_at_the_first_failure)
{
    assert_clean(play("-np 2", "chatter"));
    struct result result = play("-np 2 --chaos=1 --repeat 20", "missing_fence");
    assert_status(result, 3);
    assert_int_equal(occurrences(result.err, "to replay this run: oshrun -np 2 --chaos="), 1);
    assert_lacks(result.err, "--repeat");
}

TEST(an_mpi_failure_is_found_and_replays)
{
    static const char lead_in[] = "shmemu: to replay this run: ";
    const char *program = build("mpicc -O1", "tests/schedule/programs/late.c");
    assert_clean(run("mpiexec -n 5 %s", program));
    struct result found = run("mpiexec -n 5 --repeat 20 %s", program);
    assert_status(found, 3);
    assert_contains(found.err, lead_in);
    const char *command = strstr(found.err, lead_in) + strlen(lead_in);
    struct result again = run("%.*s", (int)strcspn(command, "\n"), command);
    assert_status(again, 3);
    assert_contains(again.out, "read 0 and then 7");
    assert_contains(found.out, again.out);
}

TEST(repeat_runs_every_seed_of_a_right_program)
{
    struct result result = play("-np 2 --repeat 5", "chatter");
    assert_status(result, 0);
    assert_int_equal(occurrences(result.out, "PE 0 ends"), 5);
}

TEST(a_deadlock_is_proved_after_everything_has_arrived)
{
    struct result result = play("-np 4 --chaos=1", "deadlock");
    assert_finding(result, "deadlock", "flag (now 1) to equal 2");
    assert_lacks(result.err, "(now 0)");
    assert_lacks(result.err, "no-replay");
    assert_finding(play("-np 4 --chaos=1", "threads_then_deadlock"), "deadlock", "(now 1)");
}

TEST(a_timeout_shows_the_waiters)
{
    struct result result = run_until_reported(
        case_text("oshrun -np 3 --chaos=1 --timeout $ALLOWED %s poll_forever", scenes()),
        (const char *[]){"shmem_finalize", "--chaos=1", NULL});
    assert_status(result, 124);
}

static void assert_finishes_with_warning(const char *flags, const char *scene, const char *reason)
{
    struct result result = play(flags, scene);
    assert_status(result, 0);
    assert_int_equal(occurrences(result.err, "warning[no-replay]"), 1);
    assert_contains(result.err, reason);
}

TEST(spinning_outside_the_library_finishes)
{
    assert_finishes_with_warning("-np 2 --chaos=1", "spin", "spins");
}

TEST(sleeping_outside_the_library_finishes)
{
    assert_finishes_with_warning("-np 2 --chaos=1", "nap", "sleeps");
}

TEST(threads_finish)
{
    assert_finishes_with_warning("-np 4 --chaos=1", "threads", "starts a thread");
}

TEST(held_memory_is_bounded)
{
    assert_clean(play("-np 2 --chaos=1", "flood"));
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_seed_replays_and_another_differs),
        CASE(timing_changes_nothing),
        CASE(other_observers_change_nothing),
        CASE(a_pause_in_gdb_changes_nothing),
        CASE(a_slow_reader_changes_nothing),
        CASE(a_job_that_ends_early_replays_to_its_last_line),
        CASE(the_printed_command_replays),
        CASE(repeat_stops_at_the_first_failure),
        CASE(an_mpi_failure_is_found_and_replays),
        CASE(repeat_runs_every_seed_of_a_right_program),
        CASE(a_deadlock_is_proved_after_everything_has_arrived),
        CASE(a_timeout_shows_the_waiters),
        CASE(spinning_outside_the_library_finishes),
        CASE(sleeping_outside_the_library_finishes),
        CASE(threads_finish),
        CASE(held_memory_is_bounded),
    };
    return RUN_CASES(cases);
}
