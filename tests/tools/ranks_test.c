/* Commands that are no programs of the job: a process for each PE. */
#include "tests/support/harness.h"
#include "tests/support/marks.h"

#define IN_FOLDER "cd \"$(mktemp -d -p \"$SCRATCH\")\"; set -o pipefail; "

/* Every process holds descriptor 3, so cat ends only when all are gone. */
#define UNTIL_ALL_ARE_GONE(command) IN_FOLDER "{ " command "; echo status $?; } 3>&1 | cat"

TEST(each_rank_has_its_variables)
{
    assert_string_equal(run_cleanly("oshrun -np 3 --ppn 2 --ordered-output sh -c 'echo $PMI_RANK "
                                    "$PMI_SIZE $OMPI_COMM_WORLD_RANK $OMPI_COMM_WORLD_SIZE "
                                    "$OMPI_COMM_WORLD_LOCAL_RANK $OMPI_COMM_WORLD_LOCAL_SIZE'"),
                        "0 3 0 3 0 2\n1 3 1 3 1 2\n2 3 2 3 0 1\n");
    assert_string_equal(run_cleanly("mpiexec -n 40 sh -c 'echo $$' | sort -u | wc -l"), "40\n");
}

TEST(input_goes_to_rank_0)
{
    assert_string_equal(run_cleanly("seq 5 | oshrun -np 3 --ordered-output wc -l"), "5\n0\n0\n");
    assert_string_equal(run_cleanly("oshrun -np 2 echo fine <&-"), "fine\nfine\n");
}

TEST(lines_are_tagged_and_ordered)
{
    struct result result = run("oshrun -np 2 --tag-output --ordered-output sh -c "
                               "'echo a; echo b >&2; printf c; sleep 0.0$((9 - 9 * PMI_RANK))'");
    assert_status(result, 0);
    assert_string_equal(result.out, "[PE 0] a\n[PE 0] c\n[PE 1] a\n[PE 1] c");
    assert_string_equal(result.err, "[PE 0] b\n[PE 1] b\n");
    assert_string_equal(run_cleanly("oshrun --timestamp-output echo x | tr 0-9 9"),
                        "[9999-99-99 99:99:99.999] x\n");
}

TEST(a_ranks_two_streams_keep_their_order_in_one_file)
{
    assert_string_equal(
        run_cleanly("oshrun -np 2 --ordered-output sh -c 'echo a; echo b >&2; echo c' 2>&1"),
        "a\nb\nc\na\nb\nc\n");
}

/* Each rank writes the same random lines of its own digit, in random pieces. */
TEST(lines_of_different_ranks_do_not_mix)
{
    for (int seed = 1; seed <= 3; seed++) {
        assert_string_equal(
            run_cleanly(IN_FOLDER
                        "awk 'BEGIN { srand(%d); for (n = 0; n < 60; n++) { line = \"x\"; "
                        "for (k = int(rand() * 18); k > 0; k--) line = line line; print line } }' "
                        ">lines; oshrun -np 4 sh -c 'tr x $PMI_RANK <lines | dd status=none "
                        "obs=$((%d * 997 + PMI_RANK))' | cat >got; for rank in 0 1 2 3; do "
                        "grep ^$rank got | cmp - <(tr x $rank <lines); done; wc -l <got",
                        seed, seed),
            "240\n");
    }
    assert_string_equal(run_cleanly("oshrun -np 3 sh -c 'printf a; sleep 0.15; echo b'"),
                        "ab\nab\nab\n");
}

TEST(bytes_that_are_no_lines_pass_unchanged)
{
    assert_string_equal(run_cleanly("oshrun -np 3 head -c 3M /dev/zero | cksum"),
                        run_cleanly("head -c 9M /dev/zero | cksum"));
}

TEST(a_prompt_shows_before_its_answer)
{
    assert_string_equal(run_cleanly(IN_FOLDER
                                    "mkfifo answer; oshrun -np 2 sh -c '[ $PMI_RANK = 1 ] || "
                                    "{ printf name:; read name; echo $name; }' <>answer | "
                                    "{ read -d : prompt; echo $prompt; echo Ada >answer; cat; }"),
                        "name\nAda\n");
}

TEST(output_goes_to_files)
{
    assert_string_equal(
        run_cleanly(IN_FOLDER
                    "echo old >errors; oshrun -np 2 --stdout-file 'é d/%%r' --stderr-file "
                    "errors sh -c 'echo out $PMI_RANK; echo err >&2'; cat 'é d'/* errors"),
        "out 0\nout 1\nerr\nerr\n");
    struct result result = run("oshrun -np 2 echo lost >/dev/full");
    assert_status(result, 2);
    assert_contains(result.err, "cannot write the PEs' output: No space");
}

TEST(a_reader_that_leaves_ends_the_ranks)
{
    assert_string_equal(run_cleanly("oshrun -np 2 yes | head -n 1; echo ${PIPESTATUS[0]}"),
                        "y\n141\n");
}

TEST(a_failing_rank_ends_the_others)
{
    struct result result = run(UNTIL_ALL_ARE_GONE(
        "oshrun -np 3 sh -c '[ $PMI_RANK != 1 ] || { echo why >&2; exit 7; }; sleep 999'"));
    assert_string_equal(result.out, "status 7\n");
    assert_contains(result.err, "why\nshmemu: sh exited with status 7 on PE 1, so the job ends\n");
    result = run("exec oshrun -np 2 sh -c '[ $PMI_RANK = 0 ] || kill -USR1 $$'");
    assert_status(result, 128 + 10);
    assert_string_equal(result.err, "shmemu: sh was killed by SIGUSR1 on PE 1\n");
}

TEST(what_ranks_leave_behind_is_ended)
{
    struct result result =
        run(UNTIL_ALL_ARE_GONE("oshrun -np 2 sh -c 'exec >&- 2>&-; trap \"\" TERM; setsid sleep "
                               "999 & (sleep 999 &)'"));
    assert_string_equal(result.out, "status 0\n");
    assert_contains(result.err, "ending what the ranks have left running, such as ");
}

TEST(what_may_still_print_is_waited_for)
{
    assert_string_equal(
        run_cleanly("for n in 1 2; do oshrun -np $n sh -c '(sleep 1.3; echo late) &' & done | cat"),
        "late\nlate\nlate\n");
    assert_status(run_until_reported("oshrun -np 2 --timeout $ALLOWED sh -c 'sleep 999 &'",
                                     (const char *[]){"have left sleep (process ", NULL}),
                  124);
}

TEST(a_ranks_process_group_is_its_own)
{
    assert_string_equal(run_cleanly("oshrun -np 2 sh -c 'sleep 999 & until [ $(cat /proc/$!/comm) "
                                    "= sleep ]; do :; done; trap : TERM; kill 0; echo done'"),
                        "done\ndone\n");
}

TEST(ranks_stop_and_go_on_with_the_launcher)
{
    run_cleanly(
        IN_FOLDER
        "state() { until [ \"$(cut -d ' ' -f 3 /proc/$1/stat)\" = $2 ]; do sleep 0.01; done; }; "
        "set -m; "
        "env --default-signal oshrun -np 2 sh -c 'echo $$ >$PMI_RANK; exec sleep 999' & set +m; "
        "until [ -s 1 ]; do sleep 0.01; done; kill -TSTP -$!; state $(<1) T; state $! T; "
        "kill -CONT -$!; state $(<1) S; kill $!; wait $!; [ $? = 143 ] 2>&1");
}

TEST(rank_0_reads_the_terminal_from_any_process_group)
{
    assert_contains(run_cleanly("echo typed | script -qec \"oshrun -np 2 sh -c 'timeout 99 sed -e "
                                "s/^/read_/ -e q; true'\" /dev/null"),
                    "read_typed");
}

TEST(a_script_that_cannot_start_says_why)
{
    const char *command = IN_FOLDER "printf '%s' >'a é'; chmod +x a*; oshrun -np 2 ./a*";
    assert_string_equal(run_cleanly(command, "echo plain\\n"), "plain\nplain\n");
    assert_int_equal(occurrences(run(command, "#!/bin/sh\\r\\ntrue\\r\\n").err, "CRLF"), 1);
    assert_contains(run(command, "#! /no/sh -e\\n").err, "names /no/sh, which does not exist");
}

TEST(nothing_outlives_a_killed_launcher)
{
    const char *const victims[] = {"$PPID", "$(cut -d \" \" -f 4 /proc/$PPID/stat)"};
    for (size_t index = 0; index < COUNT_OF(victims); index++)
        assert_string_equal(
            run(UNTIL_ALL_ARE_GONE("oshrun -np 2 sh -c 'trap \"\" TERM; setsid sleep 999 & "
                                   "[ $PMI_RANK = 0 ] || kill -KILL %s; sleep 999'"),
                victims[index])
                .out,
            "status 137\n");
}

TEST(a_signal_reaches_every_rank)
{
    const char *const signals[] = {"USR1", "TERM"};
    for (size_t index = 0; index < COUNT_OF(signals); index++)
        assert_string_equal(
            run_cleanly(IN_FOLDER
                        "mkfifo never; oshrun -np 2 bash -c 'trap \"echo heard; exit 0\" %s; "
                        ">ready$PMI_RANK; while :; do read -t 0.05 <>never; done' & "
                        "until [ -e ready0 -a -e ready1 ]; do sleep 0.01; done; "
                        "kill -%s $!; wait $!",
                        signals[index], signals[index]),
            "heard\nheard\n");
}

TEST(ctrl_c_ends_all_ranks)
{
    struct result result =
        run(IN_FOLDER "{ until [ -e ready0 -a -e ready1 ]; do sleep 0.01; done; printf '\\3'; } | "
                      "script -qec \"exec env --default-signal oshrun -np 2 sh -c "
                      "'>ready\\$PMI_RANK; exec sleep 999'\" /dev/null");
    assert_status(result, 128 + 2);
    assert_lacks(result.out, "shmemu:");
}

TEST(gdb_waits_for_a_program_and_no_longer_than_asked)
{
    struct result result = run("oshrun --gdb -np 2 true");
    assert_status(result, 2);
    assert_contains(result.err, "--gdb has debugged nothing");
    assert_status(run("exec env --default-signal oshrun --gdb sh -c 'kill -INT $PPID; sleep 999'"),
                  128 + 2);
}

TEST(the_timeout_names_the_ranks_that_are_left)
{
    struct result result = run_until_reported(
        IN_FOLDER "oshrun -np 3 --timeout $ALLOWED --findings out.sarif sh -c '[ $PMI_RANK = 0 ] "
                  "|| exec sleep 999'; status=$?; grep -q timeout out.sarif && exit $status",
        (const char *[]){"error[timeout]", "PEs 1-2: still in sh", NULL});
    assert_status(result, 124);
}

TEST(output_is_held_against_the_expected)
{
    const char *command = "oshrun -np 2 --expect <(printf '%s') sh -c 'echo is $PMI_RANK'";
    assert_status(run(command, "is 1\\nis 0\\n"), 0);
    assert_finding(run(command, "is 0\\nis 2\\n"), "wrong-output", "\n  +is 1");
    assert_finding(run(command, "[PE 0] is 1\\n[PE 1] is 0\\n"), "wrong-output", "+is 0");
    assert_contains(run("oshrun -np 2 --repeat 2 printenv SHMEMU_CHAOS").err,
                    "2 different outputs in 2 runs");
}

TEST(a_launcher_inside_a_rank_makes_its_own_job)
{
    assert_string_equal(
        run_cleanly("oshrun -np 2 --tag-output --ordered-output oshrun -np 2 printenv PMI_SIZE"),
        "[PE 0] 2\n[PE 0] 2\n[PE 1] 2\n[PE 1] 2\n");
}

TEST(too_many_ranks_are_refused_by_the_limit)
{
    struct result result = run(UNTIL_ALL_ARE_GONE("ulimit -n 30; oshrun -np 50 sleep 999"));
    assert_string_equal(result.out, "status 2\n");
    assert_contains(result.err, "`ulimit -Hn`");
    assert_string_equal(run_cleanly("ulimit -Sn 30; oshrun -np 50 sh -c 'ulimit -n' | uniq"),
                        "30\n");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(each_rank_has_its_variables),
        CASE(input_goes_to_rank_0),
        CASE(lines_are_tagged_and_ordered),
        CASE(a_ranks_two_streams_keep_their_order_in_one_file),
        CASE(lines_of_different_ranks_do_not_mix),
        CASE(bytes_that_are_no_lines_pass_unchanged),
        CASE(a_prompt_shows_before_its_answer),
        CASE(output_goes_to_files),
        CASE(a_reader_that_leaves_ends_the_ranks),
        CASE(a_failing_rank_ends_the_others),
        CASE(what_ranks_leave_behind_is_ended),
        CASE(what_may_still_print_is_waited_for),
        CASE(a_ranks_process_group_is_its_own),
        CASE(ranks_stop_and_go_on_with_the_launcher),
        CASE(rank_0_reads_the_terminal_from_any_process_group),
        CASE(a_script_that_cannot_start_says_why),
        CASE(nothing_outlives_a_killed_launcher),
        CASE(a_signal_reaches_every_rank),
        CASE(ctrl_c_ends_all_ranks),
        CASE(gdb_waits_for_a_program_and_no_longer_than_asked),
        CASE(the_timeout_names_the_ranks_that_are_left),
        CASE(output_is_held_against_the_expected),
        CASE(a_launcher_inside_a_rank_makes_its_own_job),
        CASE(too_many_ranks_are_refused_by_the_limit),
    };
    return RUN_CASES(cases);
}
