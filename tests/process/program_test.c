/* Whole jobs: their threads, their stacks and their limits. */
#include "tests/support/harness.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { PAGES_PER_PE = 32 };

static const char *job(void)
{
    return build("oshcc -fopenmp -DUNTOUCHED_SIZE=1000000000", "tests/process/programs/job.c");
}

TEST(threads_stop_with_their_pe)
{
    run_cleanly("oshrun -np 2 %s orphans", job());
}

TEST(each_pe_has_its_own_id_and_clock)
{
    run_cleanly("oshrun -np 3 %s identity", job());
}

TEST(stacks_follow_the_limit)
{
    run_cleanly("ulimit -s 8192; oshrun -np 3 %s deep_stack 8150", job());
    run_cleanly("ulimit -s 65536; oshrun -np 3 %s deep_stack 64000", job());
    run_cleanly("ulimit -s unlimited; oshrun -np 2 %s deep_stack 100000", job());
    assert_status(run("ulimit -s 1024; oshrun -np 3 %s deep_stack 9000", job()), 128 + SIGSEGV);
}

TEST(a_stack_grows_when_its_pe_raises_the_limit)
{
    run_cleanly("ulimit -Ss 8192; oshrun -np 3 %s raised_stack 65000", job());
    assert_contains(run("ulimit -Ss 8192; oshrun -np 3 %s raised_stack 66000", job()).err,
                    "stack overflow");
}

TEST(thousands_of_idle_pes_need_no_descriptors_and_little_memory)
{
    int kibibytes = atoi(run_cleanly("ulimit -n 64; oshrun -np 4096 %s idle", job()));
    assert_in_range(kibibytes / 4096, 1, PAGES_PER_PE * getpagesize() / 1024);
}

/* A limit of 4 leaves the one descriptor that the loader needs. */
TEST(few_descriptors_are_enough_or_else_the_limit_is_named)
{
    static const char *const flags[] = {"", "--trace trace.json", "--repeat 2",
                                        "--trace trace.json --report report.html"};
    for (int limit = 4; limit <= 8; limit++) {
        for (size_t index = 0; index < COUNT_OF(flags); index++) {
            struct result result =
                run("cd $SCRATCH; echo | (for open in /dev/fd/*; do number=${open##*/}; "
                    "((number < 3)) || exec {number}>&-; done; "
                    "ulimit -n %d; exec oshrun -np 2 %s %s count)",
                    limit, flags[index], job());
            if (result.status == 0 || index == 0 || limit == 8) {
                assert_clean(result);
            } else {
                assert_status(result, 2);
                assert_contains(result.err, "`ulimit -n`");
            }
        }
    }
}

TEST(a_job_that_cannot_fit_names_the_limit)
{
    struct result result = run("ulimit -v 4000000; oshrun -np 8 %s idle", job());
    assert_status(result, 2);
    assert_contains(result.err, "ulimit -v");
    result = run("ulimit -v 4000000; oshrun -np 600 %s count",
                 build("oshcc", "tests/process/programs/job.c"));
    assert_status(result, 2);
    assert_contains(result.err, "cannot start threads");
}

TEST(a_copy_can_be_unwound)
{
    run_cleanly("oshrun -np 3 %s unwinding", job());
}

TEST(dlsym_answers_for_the_calling_pe)
{
    run_cleanly("oshrun -np 3 %s lookup", job());
}

TEST(a_critical_section_excludes_only_the_threads_of_its_pe)
{
    run_cleanly("oshrun -np 3 %s critical", job());
}

TEST(a_program_that_a_pe_starts_is_one_pe)
{
    assert_string_equal(run_cleanly("oshrun -np 3 %s command '%s count'", job(), job()), "1\n");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(threads_stop_with_their_pe),
        CASE(each_pe_has_its_own_id_and_clock),
        CASE(stacks_follow_the_limit),
        CASE(a_stack_grows_when_its_pe_raises_the_limit),
        CASE(thousands_of_idle_pes_need_no_descriptors_and_little_memory),
        CASE(few_descriptors_are_enough_or_else_the_limit_is_named),
        CASE(a_job_that_cannot_fit_names_the_limit),
        CASE(a_copy_can_be_unwound),
        CASE(dlsym_answers_for_the_calling_pe),
        CASE(a_critical_section_excludes_only_the_threads_of_its_pe),
        CASE(a_program_that_a_pe_starts_is_one_pe),
    };
    return RUN_CASES(cases);
}
