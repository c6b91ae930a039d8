/* The files of --trace and --report: where they go, and what becomes of older ones. */
#include "tests/trace/outputs.h"

TEST(an_unwritable_path_is_refused_before_the_job_starts)
{
    static const char *const refusals[][2] = {
        {"--report=no/such/folder.html", "cannot write the report to no/such/folder.html: No such"},
        {"--trace=.", "cannot write the trace to .: Is a directory"},
        {"--trace=new --report=.", "cannot write the report to ."},
        {"--trace=old --report=./old", "cannot both go to old"},
    };
    for (size_t index = 0; index < COUNT_OF(refusals); index++) {
        struct result result = run("cd \"$SCRATCH\"; echo kept >old; oshrun %s %s chdir",
                                   refusals[index][0], build("oshcc -O2", SCENARIOS));
        assert_status(result, 2);
        assert_contains(result.err, refusals[index][1]);
        assert_string_equal(result.out, "");
        assert_string_equal(run_cleanly("cd \"$SCRATCH\"; test ! -e new && cat old"), "kept\n");
    }
}

TEST(a_full_disk_fails_the_job_and_keeps_its_output)
{
    struct result result = run("oshrun --report=/dev/full %s chdir", build("oshcc -O2", SCENARIOS));
    assert_status(result, 2);
    assert_string_equal(result.out, "ran\n");
    assert_contains(result.err, "cannot write the report to /dev/full: No space");
}

TEST(a_longer_old_file_is_replaced_wherever_the_program_goes)
{
    run_cleanly("seq 100000 >\"$SCRATCH/trace.json\"");
    assert_clean(run_scenario("", "chdir"));
    json_t *trace = read_trace();
    assert_int_equal(number_at(trace, "otherData.totals.calls"), 2);
    json_decref(trace);
}

TEST(a_program_that_closes_every_descriptor_keeps_its_file_and_gets_its_trace)
{
    assert_clean(run_scenario("-np 1", "descriptors \"$SCRATCH/own\""));
    assert_string_equal(run_cleanly("cat \"$SCRATCH/own\""), "mine\n");
    json_t *trace = read_trace();
    assert_int_equal(number_at(trace, "otherData.totals.calls"), 2);
    json_decref(trace);
}

TEST(a_trace_on_standard_output_follows_what_the_program_printed)
{
    assert_contains(
        run_cleanly("oshrun --trace=/dev/stdout %s chdir", build("oshcc -O2", SCENARIOS)),
        "ran\n{\"traceEvents\"");
}

/* Runs the commands in a fresh folder that holds an older report. $job is the scenarios' program.
 */
static struct result run_beside_old_report(const char *commands)
{
    return run("cd \"$(mktemp -d -p \"$SCRATCH\")\"; job=%s; echo old >r.html; %s",
               build("oshcc -O2", SCENARIOS), commands);
}

TEST(an_old_file_stays_and_no_new_one_appears_until_the_job_ends)
{
    struct result result = run_beside_old_report(
        "exec 3< <(exec oshrun --report r.html --trace t.json $job linger); pid=$!; read <&3; "
        "cat r.html; kill -KILL $pid; cat <&3; cat r.html; ls -A");
    assert_string_equal(result.out, "old\nold\nr.html\n");
}

TEST(a_hangup_or_a_closed_pipe_leaves_the_old_file_or_a_whole_new_one)
{
    const char *const endings[] = {
        "exec 3< <(exec oshrun --report r.html $job linger); pid=$!; read <&3; kill -HUP $pid; "
        "cat <&3",
        "oshrun --report r.html $job chatter | head -1"};
    for (size_t index = 0; index < COUNT_OF(endings); index++) {
        struct result result = run_beside_old_report(case_text(
            "{ %s; } >/dev/null; tail -1 r.html | grep -cxE 'old|</html>'; ls -A", endings[index]));
        assert_string_equal(result.out, "1\nr.html\n");
    }
}

TEST(a_limit_on_file_size_is_named_and_loses_nothing)
{
    struct result result = run_beside_old_report(
        "(ulimit -f 8; oshrun --report r.html --trace t.json $job); echo $?; cat r.html; ls -A");
    assert_string_equal(result.out, "2\nold\nr.html\nt.json\n");
    assert_contains(result.err, "report to r.html: File too large; the limit is `ulimit -f`");
}

TEST(a_closed_pipe_for_the_trace_does_not_cost_the_report)
{
    struct result result = run_beside_old_report(
        "oshrun -np 2 --trace - --report r.html $job many 5000 | grep -q traceEvents; "
        "echo $PIPESTATUS; tail -1 r.html");
    assert_string_equal(result.out, "2\n</html>\n");
    assert_contains(result.err, "trace to /dev/stdout: Broken pipe");
}

TEST(a_small_stack_is_enough_for_a_report_and_for_a_finding)
{
    struct result result = run_beside_old_report(
        "ulimit -s 128; oshrun -np 2 --report r.html --trace t.json --stats $job ring && "
        "tail -1 r.html && oshrun -np 2 $job fail deadlock; oshrun -np 2 $job fail bad-pe");
    assert_string_equal(result.out, "</html>\n");
    assert_contains(result.err, line_marked("IGET"));
    assert_contains(result.err, "error[deadlock]");
    assert_finding(result, "bad-pe", "at scenarios.c:");
}

TEST(a_new_file_takes_the_old_ones_place_and_mode)
{
    struct result result = run_beside_old_report(
        "set -e; chmod 640 r.html; ln -s r.html link; mkdir 'é d'; ln -s 'é d/t' dangling; "
        "umask 077; oshrun --report link --trace dangling $job; "
        "stat -c '%F %a' link r.html dangling 'é d'/*; tail -1 r.html");
    assert_clean(result);
    assert_string_equal(
        result.out,
        "symbolic link 777\nregular file 640\nsymbolic link 777\nregular file 600\n</html>\n");
}

TEST(a_file_is_rewritten_where_it_cannot_be_replaced)
{
    struct result result = run_beside_old_report(
        "seq 100000 >t; exec 3<t; oshrun --trace /dev/fd/3 $job; cmp - t <&3 && head -c 14 t; "
        "chmod a-w .; [ $UID = 0 ] && plain='setpriv --bounding-set -dac_override'; "
        "$plain oshrun --report r.html $job; chmod u+w .; tail -1 r.html; ! grep -x old r.html");
    assert_clean(result);
    assert_string_equal(result.out, "{\"traceEvents\"</html>\n");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(an_unwritable_path_is_refused_before_the_job_starts),
        CASE(a_full_disk_fails_the_job_and_keeps_its_output),
        CASE(a_longer_old_file_is_replaced_wherever_the_program_goes),
        CASE(a_program_that_closes_every_descriptor_keeps_its_file_and_gets_its_trace),
        CASE(a_trace_on_standard_output_follows_what_the_program_printed),
        CASE(an_old_file_stays_and_no_new_one_appears_until_the_job_ends),
        CASE(a_hangup_or_a_closed_pipe_leaves_the_old_file_or_a_whole_new_one),
        CASE(a_limit_on_file_size_is_named_and_loses_nothing),
        CASE(a_closed_pipe_for_the_trace_does_not_cost_the_report),
        CASE(a_small_stack_is_enough_for_a_report_and_for_a_finding),
        CASE(a_new_file_takes_the_old_ones_place_and_mode),
        CASE(a_file_is_rewritten_where_it_cannot_be_replaced),
    };
    return RUN_CASES(cases);
}
