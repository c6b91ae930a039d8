/* Whole jobs: their output and input, their threads, what they share, and their limits. */
#include "tests/support/harness.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

static const char *job(void)
{
    return build("oshcc -fopenmp -DUNTOUCHED_SIZE=1000000000", "tests/process/programs/job.c");
}

TEST(lines_never_mix)
{
    assert_string_equal(
        run_cleanly("oshrun -np 3 %s pieces 2>&1 | LC_ALL=C sort | uniq -c | xargs", job()),
        "20 <00> 20 <11> 20 <22> 20 {0} 20 {1} 20 {2}\n");
    assert_string_equal(run_cleanly("oshrun -np 3 %s long_lines | tr -s a-c | sort | xargs", job()),
                        "a a a b b b c c c\n");
}

TEST(lines_come_as_they_are_printed_unless_ordered)
{
    assert_string_equal(run_cleanly("oshrun -np 3 %s backwards", job()), "2\n1\n0\n");
    assert_string_equal(run_cleanly("oshrun --tag-output -np 2 %s backwards", job()),
                        "[PE 1] 1\n[PE 0] 0\n");
    assert_string_equal(run_cleanly("oshrun --ordered-output -np 3 %s backwards", job()),
                        "0\n1\n2\n");
}

TEST(an_unfinished_line_survives_every_ending)
{
    static const struct {
        const char *how;
        int status;
    } endings[] = {
        {"exit", 0}, {"global", 5}, {"locked", 5}, {"finding", 70}, {"abort", 128 + SIGABRT}};
    for (size_t index = 0; index < COUNT_OF(endings); index++) {
        struct result result =
            run("oshrun --ordered-output -np 2 %s unfinished %s", job(), endings[index].how);
        assert_status(result, endings[index].status);
        assert_string_equal(result.out, "last words of 0\nlast words of 1");
    }
    assert_contains(run("oshrun -np 2 %s unfinished finding 2>&1", job()).out,
                    "last words of 1\nshmemu: error");
}

TEST(only_pe_0_has_input)
{
    assert_string_equal(run_cleanly("echo 42 > $SCRATCH/in; oshrun --ordered-output -np 2 %s input "
                                    "< $SCRATCH/in",
                                    job()),
                        "number? 0: 1 42 0\n1: -1 0 0\n");
}

TEST(dev_stdin_and_dev_stdout_are_the_pes_own)
{
    assert_string_equal(
        run_cleanly("cd $SCRATCH; echo word | oshrun --ordered-output -np 3 %s devices "
                    "> log; cat log",
                    job()),
        "1 word\n-1 nothing\n-1 nothing\n");
}

TEST(output_that_is_restored_is_the_jobs_again)
{
    assert_string_equal(run_cleanly("oshrun --ordered-output --tag-output -np 2 %s detour", job()),
                        "[PE 0] back\n[PE 1] back\n");
}

TEST(cout_without_stdio_survives_an_abort)
{
    struct result result =
        run("oshrun -np 2 %s aborts", build("oshc++", "tests/process/programs/streams.cpp"));
    assert_status(result, 128 + SIGABRT);
    assert_string_equal(result.out, "a line\nand half of 0\na line\nand half of 1");
}

TEST(a_prompt_shows_before_the_read)
{
    assert_string_equal(
        run_cleanly(
            "cd $SCRATCH; mkfifo answers; oshrun --ordered-output -np 2 %s input < answers | "
            "{ exec 3> answers; head -c 8; echo 7 >&3; cat; }",
            job()),
        "number? 0: 1 7 0\n1: -1 0 0\n");
}

TEST(a_reader_holds_up_neither_output_nor_the_end)
{
    assert_string_equal(run_cleanly("cd $SCRATCH; mkfifo silence; "
                                    "oshrun -np 2 %s ends_during_read log <> silence; cat log",
                                    job()),
                        "still printing\nnot flushed\nflushed at the end\n");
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

static void assert_one_warning(struct result result, const char *routine)
{
    assert_status(result, 0);
    assert_contains(result.err, "shmemu: warning[shared-state]");
    assert_contains(result.err, routine);
    assert_contains(result.err, "job.c:");
    assert_lacks(strstr(result.err, "warning") + 1, "warning");
}

TEST(a_change_warns_once_unless_all_make_it)
{
    static const char *const routines[] = {"chdir", "setenv", "signal", "umask"};
    for (size_t index = 0; index < COUNT_OF(routines); index++) {
        run_cleanly("oshrun -np 4 %s all_change %s", job(), routines[index]);
        assert_one_warning(run("oshrun -np 4 %s one_changes %s", job(), routines[index]),
                           routines[index]);
    }
    assert_one_warning(run("oshrun -np 4 %s each_changes chdir", job()), "chdir");
    assert_one_warning(run("oshrun -np 4 %s each_changes setenv", job()), "FOLDER");
}

TEST(calls_that_change_nothing_get_no_warning)
{
    run_cleanly("oshrun -np 3 %s no_change", job());
}

TEST(thousands_of_idle_pes_need_no_descriptors_and_little_memory)
{
    int kibibytes = atoi(run_cleanly("ulimit -n 64; oshrun -np 4096 %s idle", job()));
    assert_in_range(kibibytes / 4096, 1, 128);
}

TEST(a_job_that_cannot_fit_names_the_limit)
{
    struct result result = run("ulimit -v 4000000; oshrun -np 8 %s idle", job());
    assert_status(result, 2);
    assert_contains(result.err, "ulimit -v");
    result = run("ulimit -v 4000000; oshrun -np 1000 %s backwards",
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
    assert_string_equal(run_cleanly("oshrun -np 3 %s command '%s backwards'", job(), job()), "0\n");
}

TEST(a_library_that_comes_too_late_to_be_copied_is_warned_of)
{
    run_cleanly("echo 'int shmem_my_pe(void), n; int count(void) { return n += shmem_my_pe(); }' | "
                "oshcc -shared -xc - -o $SCRATCH/plugin.so");
    assert_one_warning(run("oshrun -np 3 %s plugin $SCRATCH/plugin.so", job()), "plugin.so");
}

TEST(a_handler_may_exit_in_the_middle_of_a_write)
{
    assert_string_equal(run("{ oshrun -np 3 %s broken_pipe; echo $? >&2; } | true", job()).err,
                        "13\n");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(lines_never_mix),
        CASE(lines_come_as_they_are_printed_unless_ordered),
        CASE(an_unfinished_line_survives_every_ending),
        CASE(only_pe_0_has_input),
        CASE(dev_stdin_and_dev_stdout_are_the_pes_own),
        CASE(output_that_is_restored_is_the_jobs_again),
        CASE(cout_without_stdio_survives_an_abort),
        CASE(calls_that_change_nothing_get_no_warning),
        CASE(a_prompt_shows_before_the_read),
        CASE(a_reader_holds_up_neither_output_nor_the_end),
        CASE(threads_stop_with_their_pe),
        CASE(each_pe_has_its_own_id_and_clock),
        CASE(stacks_follow_the_limit),
        CASE(a_change_warns_once_unless_all_make_it),
        CASE(thousands_of_idle_pes_need_no_descriptors_and_little_memory),
        CASE(a_job_that_cannot_fit_names_the_limit),
        CASE(a_copy_can_be_unwound),
        CASE(a_library_that_comes_too_late_to_be_copied_is_warned_of),
        CASE(a_handler_may_exit_in_the_middle_of_a_write),
        CASE(dlsym_answers_for_the_calling_pe),
        CASE(a_critical_section_excludes_only_the_threads_of_its_pe),
        CASE(a_program_that_a_pe_starts_is_one_pe),
    };
    return RUN_CASES(cases);
}
