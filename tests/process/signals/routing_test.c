/* Each signal reaches the PE that it is for, and one from outside reaches all. */
#include "tests/support/harness.h"

#include <signal.h>

#define PROGRAMS "tests/process/programs/"

static const char *outside(void)
{
    return build("oshcc", PROGRAMS "outside.c");
}

/* The signal comes late enough for a false deadlock to have been reported. */
static struct result run_and_signal(int npes, const char *scenario, const char *addressee)
{
    return run("cd $(mktemp -d -p $SCRATCH); "
               "(until [ -e ready ]; do sleep 0.01; done; sleep 0.3; kill %s) & "
               "exec oshrun --ordered-output -np %d %s %s",
               addressee, npes, outside(), scenario);
}

TEST(a_pes_signals_are_its_own)
{
    static const char *const compilers[] = {"oshcc", "oshcc -fsanitize=address"};
    for (size_t index = 0; index < COUNT_OF(compilers); index++)
        run_cleanly("tests/process/run-scenarios $SCRATCH %s oshrun",
                    build(compilers[index], PROGRAMS "signals.c"));
}

TEST(one_from_outside_is_handled_ignored_awaited_or_left_pending)
{
    struct result result = run_and_signal(5, "every_way", "$$");
    assert_clean(result);
    assert_string_equal(result.out, "15 15 0 15 100 ");
}

TEST(it_ends_the_job_if_any_pe_dies_of_it)
{
    struct result result = run_and_signal(2, "one_handles", "$$");
    assert_status(result, 128 + SIGTERM);
    assert_string_equal(result.out, "saved\n");
}

TEST(one_for_a_pes_id_reaches_no_other)
{
    assert_string_equal(run_and_signal(3, "to_one_pe", "$(cat ready)").out, "0 15 0 ");
}

TEST(a_handler_does_not_hide_a_deadlock_that_it_cannot_end)
{
    assert_finding(run("oshrun -np 2 %s deadlock", outside()), "deadlock", "shmem_barrier_all");
}

TEST(an_alarm_that_nobody_handles_is_explained)
{
    struct result result = run("oshrun -np 2 %s unhandled_alarm", outside());
    assert_status(result, 128 + SIGALRM);
    assert_contains(result.err, "the job was ended by SIGALRM");
}

TEST(a_signal_that_names_no_pe_is_a_finding)
{
    run_cleanly("oshrun %s signal_of_aio", outside());
    assert_finding(run("oshrun -np 2 %s signal_of_aio", outside()), "shared-process",
                   "SIGEV_THREAD");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_pes_signals_are_its_own),
        CASE(one_from_outside_is_handled_ignored_awaited_or_left_pending),
        CASE(it_ends_the_job_if_any_pe_dies_of_it),
        CASE(one_for_a_pes_id_reaches_no_other),
        CASE(a_handler_does_not_hide_a_deadlock_that_it_cannot_end),
        CASE(an_alarm_that_nobody_handles_is_explained),
        CASE(a_signal_that_names_no_pe_is_a_finding),
    };
    return RUN_CASES(cases);
}
