/* --expect, runs that print different things, and lists after -np. */
#include "tests/support/marks.h"
#include "tests/tools/launching.h"

static void link_programs(void)
{
    run_cleanly("ln -sf %s \"$SCRATCH/graded\" && ln -sf %s \"$SCRATCH/sets\"",
                build("oshcc", "tests/tools/programs/graded.c"),
                build("oshcc", "samples/bugs/wrong-output.c"));
}

static struct result in_scratch(const char *command)
{
    link_programs();
    return run("cd \"$SCRATCH\" && { %s; }", command);
}

TEST(a_saved_run_is_expected_however_it_was_saved)
{
    assert_clean(in_scratch("for flags in '' --chaos=7 --ordered-output --tag-output; do"
                            "  oshrun -np 3 $flags ./graded >saved &&"
                            "  oshrun -np 3 --repeat 3 --expect saved ./graded || exit; done"));
    assert_clean(in_scratch("oshrun -np 3 ./graded row >saved &&"
                            "oshrun -np 3 --repeat 3 --expect saved ./graded row"));
    assert_clean(in_scratch(
        "printf '\\xef\\xbb\\xbfPE 0 of 1, step 0\\r\\nPE 0 of 1, step 1' >'é 100%.txt' &&"
        "oshrun --expect 'é 100%.txt' ./graded"));
}

TEST(the_first_wrong_run_fails_with_a_diff_and_a_replay)
{
    struct result result =
        in_scratch("echo state 2 >good; oshrun -np 2 --repeat 20 --expect good ./sets 2>errors;"
                   "echo status $?; $(sed -n 's/.*to replay this run: //p' errors)");
    assert_finding(result, "wrong-output", "-state 2    (line 1)\n  +state 1    (PE 1, line 1)\n");
    assert_contains(result.out, "state 1\nstatus 70\nstate 1\n");
    assert_int_equal(occurrences(result.out, "state 1"), 2);
}

TEST(only_standard_output_counts_wherever_it_goes)
{
    assert_status(in_scratch("oshrun -np 2 ./graded >saved && oshrun -np 2 ./graded quiet >part"),
                  0);
    static const char *const ways[] = {">/dev/null", "&>/dev/null", "&>both", ">&-", "| cat"};
    for (size_t index = 0; index < COUNT_OF(ways); index++)
        assert_status(in_scratch(case_text("set -o pipefail; way() { oshrun -np 2 \"$@\" %s; };"
                                           "way --expect saved ./graded noisy &&"
                                           "way --expect part ./graded quiet &&"
                                           "! way --expect part ./graded",
                                           ways[index])),
                      0);
    assert_clean(in_scratch("for file in /dev/null out%r; do oshrun -np 2 --stdout-file $file "
                            "--tag-output --expect saved ./graded || exit; done"));
}

TEST(the_variable_and_a_pipe_serve_too)
{
    assert_finding(in_scratch("echo no >bad; SHMEMU_EXPECT=bad ./graded"), "wrong-output", "-no");
    assert_clean(in_scratch("oshrun --repeat 2 --expect <(./graded) sh -c ./graded"));
}

TEST(another_failure_keeps_its_status)
{
    struct result result = in_scratch("echo no >bad; oshrun -np 3 --expect bad ./graded fail");
    assert_status(result, 3);
    assert_string_equal(result.err, "");
}

TEST(what_cannot_be_compared_is_refused)
{
    in_scratch("printf '\\xff\\xfea\\0' >wide; echo a >plain; : >for2");
    assert_refused("--expect missing ./graded", "expected output from missing: No such file");
    assert_refused("--expect . ./graded", "Is a directory");
    assert_refused("--expect wide ./graded", "UTF-16");
    in_scratch(
        "echo 'int shmemu_run(int, int (*)(void *), void *); static int pe(void *p) { return 0; } "
        "int main(void) { return shmemu_run(1, pe, 0); }' | oshcc -xc - -o own-jobs");
    assert_refused("--expect plain ./own-jobs", "compared nothing");
    assert_refused("-np 2,3 --expect for%n ./graded", "for3");
    assert_refused("--expect plain --findings ./plain ./graded", "cannot both be in");
}

TEST(runs_that_print_different_things_are_told_with_replays)
{
    struct result result =
        in_scratch("oshrun -np 2 --repeat 20 ./sets 2>errors >/dev/null && cat errors >&2 &&"
                   "sed -n 's/.*to replay: //p' errors | sh | sort");
    assert_status(result, 0);
    assert_contains(result.err, "2 different outputs in 20 runs");
    assert_string_equal(result.out, "state 1\nstate 2\n");
    assert_clean(in_scratch("oshrun -np 4 --repeat 8 ./graded row"));
}

TEST(exploring_tells_different_outputs_and_fails_the_wrong_one)
{
    struct result result =
        in_scratch("oshrun -np 2 --explore ./sets 2>errors >/dev/null && cat errors >&2 &&"
                   "sed -n 's/.*to replay: //p' errors | sh | sort");
    assert_contains(result.err, "2 different outputs in 2 runs");
    assert_string_equal(result.out, "state 1\nstate 2\n");
    result = in_scratch("echo state 2 >good; oshrun -np 2,3 --explore --expect good ./sets");
    assert_finding(result, "wrong-output", "+state 1");
    assert_contains(result.err, "failed with -np 2,3\n");
    assert_status(in_scratch("oshrun -np 3 ./graded row >saved &&"
                             "oshrun -np 3 --explore --expect saved ./graded row"),
                  0);
}

TEST(a_list_runs_each_count_however_it_is_typed)
{
    static const char *const flags[] = {"oshrun -np 2,4,3", "oshrun -np '2, 4 ,3'",
                                        "oshrun -np 2, 4 , 3", "mpiexec -n 2, 4,3",
                                        "mpirun -np 7,8 --np=2,4,3"};
    for (size_t index = 0; index < COUNT_OF(flags); index++) {
        struct result result = run(
            "echo in | %s sh -c '[ $PMI_RANK != 0 ] || echo $SHMEMU_NPES $(cat)'", flags[index]);
        assert_status(result, 0);
        assert_string_equal(result.out, "2 in\n4 in\n3 in\n");
        assert_string_equal(result.err,
                            "shmemu: with -np 2\nshmemu: with -np 4\nshmemu: with -np 3\n");
    }
    assert_string_equal(run("oshrun -np 2,3 --repeat 2 --chaos=5 printenv SHMEMU_CHAOS").out,
                        "5\n5\n6\n6\n5\n5\n5\n6\n6\n6\n");
    assert_refused("-np 2,,3 true", "each count must be");
    assert_refused("-np 2,0 true", "each count must be");
    assert_refused("-np 2, true", "each count must be");
}

TEST(a_list_goes_on_after_a_failure_and_keeps_its_files)
{
    struct result result = in_scratch("oshrun -np 2,3,4,5 --stdout-file kept ./graded odd");
    assert_finding(result, "deadlock", "PEs 0-2");
    assert_contains(result.err, "shmemu: failed with -np 3,5; passed with -np 2,4\n");
    assert_contains(in_scratch("cat kept").out, "PE 2 of 3");
    assert_status(in_scratch("oshrun -np 3,4 ./graded fail"), 3);
}

TEST(each_count_has_its_own_expected_output)
{
    struct result result = in_scratch("for n in 2 3; do oshrun -np $n ./graded >for$n; done;"
                                      "oshrun -np 2,3 --repeat 2 --expect for%n ./graded");
    assert_status(result, 0);
    assert_lacks(result.err, "different");
}

TEST(a_signal_stops_the_list)
{
    struct result result = run("exec oshrun -np 2,3 sh -c 'kill $PPID; exec sleep 999'");
    assert_status(result, 128 + 15);
    assert_lacks(result.err, "-np 3");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_saved_run_is_expected_however_it_was_saved),
        CASE(the_first_wrong_run_fails_with_a_diff_and_a_replay),
        CASE(only_standard_output_counts_wherever_it_goes),
        CASE(the_variable_and_a_pipe_serve_too),
        CASE(another_failure_keeps_its_status),
        CASE(what_cannot_be_compared_is_refused),
        CASE(runs_that_print_different_things_are_told_with_replays),
        CASE(exploring_tells_different_outputs_and_fails_the_wrong_one),
        CASE(a_list_runs_each_count_however_it_is_typed),
        CASE(a_list_goes_on_after_a_failure_and_keeps_its_files),
        CASE(each_count_has_its_own_expected_output),
        CASE(a_signal_stops_the_list),
    };
    return RUN_CASES(cases);
}
