/* The output and input of whole jobs. */
#include "tests/support/harness.h"

#include <signal.h>
#include <stdlib.h>

static const char *job(void)
{
    return build("oshcc", "tests/process/programs/io.c");
}

static const char *cpp_job(void)
{
    return build("oshc++", "tests/process/programs/streams.cpp");
}

TEST(lines_never_mix)
{
    assert_string_equal(
        run_cleanly("oshrun -np 3 %s pieces 2>&1 | LC_ALL=C sort | uniq -c | xargs", job()),
        "20 <00> 20 <11> 20 <22>\n");
    assert_string_equal(run_cleanly("oshrun -np 3 %s long_lines | tr -s a-c | sort | xargs", job()),
                        "a a a b b b c c c\n");
    assert_string_equal(
        run_cleanly("oshrun -np 3 %s long_lines | grep -v goes | tr -s a-c | sort | xargs",
                    cpp_job()),
        "a a a b b b c c c\n");
}

/* A machine that is busy enough lets the line's time run out, so one success in a few is asked. */
TEST(a_line_on_standard_error_waits_for_its_end)
{
    run_cleanly("for try in 1 2 3 4 5; do oshrun -np 2 %s interrupted_line 2>&1 | "
                "grep -qx 'begun and ended' && exit; done; false",
                job());
}

TEST(flushed_bytes_come_in_the_programs_order_and_unchanged)
{
    static const char *const ways[] = {"fflush", "all", "write", "dprintf", "stderr", "unbuffered"};
    for (size_t index = 0; index < COUNT_OF(ways); index++)
        assert_string_equal(run_cleanly("oshrun -np 3 %s row %s 2>&1", job(), ways[index]),
                            "2 1 0 0 1 2 ");
    assert_string_equal(run_cleanly("oshrun -np 2 %s row block | tr -s '\\0' _", job()),
                        "1 _0 _0 _1 _");
    assert_string_equal(run_cleanly("oshrun --ordered-output -np 2 %s row fflush", job()),
                        "0 0 1 1 ");
    assert_string_equal(run_cleanly("oshrun --tag-output -np 2 %s row fflush", job()),
                        "[PE 1] 1 \n[PE 0] 0 0 \n[PE 1] 1 ");
    assert_string_equal(run_cleanly("oshrun -np 2 %s before_child 2>&1", job()),
                        "errors: none, host: name\n");
}

TEST(a_progress_bar_shows_while_its_pe_is_busy)
{
    assert_string_equal(run_cleanly("cd $SCRATCH; oshrun -np 2 %s progress seen 2>&1 | "
                                    "{ head -c 4; touch seen; }",
                                    job()),
                        "\r50%");
}

TEST(a_write_that_fails_fails_for_its_pe)
{
    assert_string_equal(run("oshrun -np 2 %s failed_write >/dev/full", job()).err,
                        "No space left on device -1\nNo space left on device -1\n");
    struct result result = run("oshrun --ordered-output -np 2 %s backwards >/dev/full", job());
    assert_status(result, 2);
    assert_contains(result.err, "cannot write the PEs' output: No space left");
}

/* 40 MB for each PE, with 100 MB of data allowed in all. */
TEST(ordered_output_is_held_in_little_memory)
{
    assert_string_equal(run_cleanly("(ulimit -s 1024 -d 100000; oshrun --heap-size 1M "
                                    "--ordered-output -np 4 %s flood 10000) | "
                                    "awk '{ $0 = substr($0, 1, 12) } $1 * 10000 + $2 != NR - 1 "
                                    "{ exit 1 } END { print NR }'",
                                    job()),
                        "40000\n");
}

TEST(ordered_output_stops_at_its_limit_and_loses_nothing)
{
    struct result result = run("oshrun --ordered-output -np 2 %s flood_behind_pe_0 300000 | "
                               "awk 'substr($0, 3, 10) + 1 != NR { exit 1 } END { print NR }'; "
                               "exit ${PIPESTATUS[0]}",
                               job());
    assert_status(result, 2);
    assert_contains(result.err, "at most 1 GiB");
    assert_in_range(atoi(result.out), 1 << 18, (1 << 18) + 2);

    result =
        run("TMPDIR=/nowhere oshrun --ordered-output -np 2 %s flood 5000 >$SCRATCH/flood", job());
    assert_status(result, 2);
    assert_contains(result.err, "/nowhere");
}

TEST(a_hangup_or_a_quit_keeps_what_is_held)
{
    static const int numbers[] = {SIGHUP, SIGQUIT, SIGUSR1};
    for (size_t index = 0; index < COUNT_OF(numbers); index++) {
        struct result result = run("cd $SCRATCH; rm -f ready; ulimit -c 0; "
                                   "(until [ -e ready ]; do sleep 0.01; done; kill -%d $$) & "
                                   "exec oshrun --ordered-output -np 3 %s hung_up ready",
                                   numbers[index], job());
        assert_status(result, 128 + numbers[index]);
        assert_string_equal(result.out, "held by 0\nheld by 1\nheld by 2\n");
        assert_contains(result.err, "error[interrupted]");
    }
}

TEST(output_goes_to_files_and_lines_get_the_time)
{
    assert_string_equal(
        run_cleanly("cd $SCRATCH; mkdir -p 'a b/1'; echo old >'a b/1/100%%'; "
                    "oshrun -np 2 --tag-output --stdout-file 'a b/%%r/100%%%%' %s backwards; "
                    "cat 'a b'/*/100%%",
                    job()),
        "[PE 0] 0\n[PE 1] 1\n");
    assert_string_equal(
        run_cleanly("cd $SCRATCH; oshrun -np 2 --stdout-file both --stderr-file both %s "
                    "before_child; cat both",
                    job()),
        "errors: none, host: name\n");
    struct result result = run("cd $SCRATCH; oshrun -np 2 --stderr-file e --stdout-file o%%r %s "
                               "unfinished finding; cat o0 o1 e",
                               job());
    assert_string_equal(result.out, "last words of 0last words of 1");
    assert_contains(result.err, "error[bad-pe]");
    assert_string_equal(run_cleanly("oshrun -np 2 --timestamp-output --tag-output %s backwards | "
                                    "tr 2-9 0 | sed -E 's/[01]{2,}/0/g'",
                                    job()),
                        "[0-0-0 0:0:0.0] [PE 1] 1\n[0-0-0 0:0:0.0] [PE 0] 0\n");
    result = run("oshrun --stdout-file /dev/null/log %s backwards", job());
    assert_status(result, 2);
    assert_contains(result.err, "/dev/null/log: Not a directory");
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
    } endings[] = {{"global", 5}, {"locked", 5}, {"finding", 70}, {"abort", 128 + SIGABRT}};
    for (size_t index = 0; index < COUNT_OF(endings); index++) {
        struct result result =
            run("oshrun --ordered-output -np 2 %s unfinished %s", job(), endings[index].how);
        assert_status(result, endings[index].status);
        assert_string_equal(result.out, "last words of 0\nlast words of 1");
    }
    assert_string_equal(run_cleanly("oshrun --ordered-output -np 2 %s unfinished exit", job()),
                        "last words of 0last words of 1");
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
    struct result result = run("oshrun -np 2 %s aborts", cpp_job());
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
    assert_string_equal(
        run_cleanly("cd $SCRATCH; mkfifo silence; "
                    "oshrun -np 2 %s ends_during_read log <> silence; cat log reader",
                    job()),
        "still printing\nnot flushed\nflushed at the end\nnot flushed\n");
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
        CASE(a_line_on_standard_error_waits_for_its_end),
        CASE(flushed_bytes_come_in_the_programs_order_and_unchanged),
        CASE(a_progress_bar_shows_while_its_pe_is_busy),
        CASE(a_write_that_fails_fails_for_its_pe),
        CASE(ordered_output_is_held_in_little_memory),
        CASE(ordered_output_stops_at_its_limit_and_loses_nothing),
        CASE(a_hangup_or_a_quit_keeps_what_is_held),
        CASE(output_goes_to_files_and_lines_get_the_time),
        CASE(lines_come_as_they_are_printed_unless_ordered),
        CASE(an_unfinished_line_survives_every_ending),
        CASE(only_pe_0_has_input),
        CASE(dev_stdin_and_dev_stdout_are_the_pes_own),
        CASE(output_that_is_restored_is_the_jobs_again),
        CASE(cout_without_stdio_survives_an_abort),
        CASE(a_prompt_shows_before_the_read),
        CASE(a_reader_holds_up_neither_output_nor_the_end),
        CASE(a_handler_may_exit_in_the_middle_of_a_write),
    };
    return RUN_CASES(cases);
}
