/* What --check does after a mistake, and what it says of its own reach. */
#include "tests/support/harness.h"
#include "tests/support/marks.h"

#define SOURCE "tests/check/programs/several_mistakes.c"

static struct result check(const char *flags)
{
    return run("oshrun -np 2 --check %s %s", flags, build("oshcc", SOURCE));
}

TEST(each_tolerated_mistake_is_reported_once_and_the_job_goes_on)
{
    struct result result = check("");
    assert_finding(result, "bad-argument", "is misaligned");
    assert_finding(result, "bad-argument", "stride");
    assert_finding(result, "out-of-bounds", "shmem_long_p");
    assert_finding(result, "race", "shared");
    assert_int_equal(occurrences(result.err, "error["), 4);
    assert_string_equal(result.out, "2 1\n2 1\n");
}

static struct result send_first(const char *flags, const char *mistake)
{
    return run("mpiexec -n 2 --check %s %s %s", flags,
               build("mpicc --check", "tests/check/programs/needs_buffering.c"), mistake);
}

TEST(the_job_goes_on_after_sends_that_need_buffering)
{
    struct result result = send_first("", "none");
    assert_finding(result, "deadlock", "no send is buffered");
    assert_int_equal(occurrences(result.err, "error["), 1);
    assert_string_equal(result.out, "1000\n1000\n");
    assert_finding(send_first("", "type"), "type-mismatch", "MPI_FLOAT");
    assert_clean(send_first("--suppress deadlock:main", "none"));
}

TEST(a_deadlock_that_buffering_does_not_end_is_reported_once)
{
    struct result result = send_first("", "tag");
    assert_finding(result, "deadlock", "differs only in its tag");
    assert_int_equal(occurrences(result.err, "error["), 1);
    assert_int_equal(occurrences(send_first("", "receive").err, "error[deadlock]"), 2);
    assert_finding(send_first("--suppress deadlock:main", "tag"), "deadlock", "MPI_Recv");
}

TEST(a_suppression_takes_a_place_or_a_kind_there)
{
    struct result result = check("--suppress bad-argument:library_copy");
    assert_lacks(result.err, "is misaligned");
    assert_int_equal(occurrences(result.err, "error["), 3);
    assert_int_equal(occurrences(check("--suppress library_copy").err, "error["), 2);
    assert_clean(check("--suppress 'library_copy,race:*,bad-argument:main'"));
}

TEST(an_unknown_kind_is_refused)
{
    struct result result = check("--suppress rase:main");
    assert_status(result, 2);
    assert_contains(result.err, "\"rase:main\" names no kind");
    assert_contains(result.err, " race,");
}

TEST(an_error_that_ends_the_job_says_that_it_cannot_be_suppressed)
{
    struct result result = run("oshrun -np 1 --suppress bad-pe:* %s", build("oshcc", SOURCE));
    assert_finding(result, "bad-pe", "the job cannot go on");
}

TEST(only_a_terminal_is_told_of_a_missing_rebuild)
{
    const char *command = "script -qec 'oshrun -np 2 %s %s' /dev/null";
    const char *note = "loads and stores were not checked; rebuild it with `oshcc --check`";
    assert_int_equal(occurrences(run(command, "--check", build("oshcc", SOURCE)).out, note), 1);
    assert_lacks(run(command, "--check", build("oshcc --check", SOURCE)).out, note);
    assert_lacks(run(command, "", build("oshcc", SOURCE)).out, note);
    assert_lacks(check("").err, note);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(each_tolerated_mistake_is_reported_once_and_the_job_goes_on),
        CASE(the_job_goes_on_after_sends_that_need_buffering),
        CASE(a_deadlock_that_buffering_does_not_end_is_reported_once),
        CASE(a_suppression_takes_a_place_or_a_kind_there),
        CASE(an_unknown_kind_is_refused),
        CASE(an_error_that_ends_the_job_says_that_it_cannot_be_suppressed),
        CASE(only_a_terminal_is_told_of_a_missing_rebuild),
    };
    return RUN_CASES(cases);
}
