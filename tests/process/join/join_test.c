/* Programs behind wrappers, which run once for each PE and join into one job. */
#include "tests/support/harness.h"
#include "tests/support/marks.h"

#include <string.h>

static const char source[] = "tests/tools/programs/joined.c";

#define HELLO "hello 0 of 3\nhello 1 of 3\nhello 2 of 3\n"
#define BYE "bye 0 of 3\nbye 1 of 3\nbye 2 of 3\n"

/* In a new folder, with the program as ./p. Every process holds descriptor 3 of `all_gone`. */
static struct result shell(const char *command)
{
    return run("cd \"$(mktemp -d -p \"$SCRATCH\")\"; ln -s '%s' p; set -o pipefail; ulimit -c 0; "
               "all_gone() { \"$@\" 3>&1 | cat; }; "
               "await() { until [ -e $1 ]; do sleep 0.01; done; }; export -f await; %s",
               build("oshcc -g", source), command);
}

/* The script has R for its rank. */
static struct result wrapped(const char *flags, const char *script)
{
    return shell(case_text("oshrun %s bash -c 'R=$PMI_RANK; %s'", flags, script));
}

static void assert_prints(struct result result, const char *out)
{
    assert_clean(result);
    assert_string_equal(result.out, out);
}

TEST(each_pe_has_what_its_wrapper_gave_it)
{
    assert_prints(wrapped("-np 3 --ordered-output",
                          "mkdir \"é $R\"; cd \"é $R\"; umask 7$R; [ $R = 1 ] || export X=$R; "
                          "exec env $([ $R = 0 ] && echo --ignore-signal=USR2) "
                          "$([ $R = 2 ] && echo --block-signal=USR2) ../p show $(seq $R)"),
                  "0: X=0 in é 0 umask 70 ignores\n1: 1 X=unset in é 1 umask 71\n"
                  "2: 1 2 X=2 in é 2 umask 72 blocks\n");
}

TEST(each_pe_has_its_wrappers_cores_and_limits)
{
    const char *cores = run_cleanly("env -u OMP_NUM_THREADS nproc | tr -d '\\n'");
    assert_prints(
        wrapped("-np 2 --ordered-output",
                "ulimit -Ss $((4096 << R)); core=$(awk \"/^Cpus_allowed_list/ {print \\$2 + 0}\" "
                "/proc/self/status); [ $R = 1 ] || taskset -cp $core $$ >/dev/null; "
                "nice -n 40 ./p resources"),
        case_text("0: 1 cores, nice 19, stack 4096\n1: %s cores, nice 19, stack 8192\n", cores));
}

TEST(redirections_and_pipes_are_each_pes_own)
{
    assert_prints(shell("oshrun -np 3 --ordered-output sh -c 'R=$PMI_RANK; echo before $R; echo "
                        "in$R | ./p input | tee log$R; echo after $R' && cat log2"),
                  "before 0\n0 read in0\nafter 0\nbefore 1\n1 read in1\nafter 1\n"
                  "before 2\n2 read in2\nafter 2\n2 read in2\n");
    assert_prints(shell("echo typed | oshrun -np 2 env ./p input | sort"),
                  "0 read typed\n1 read nothing\n");
}

/* The model: each PE has just the numbers that its wrapper opened, each for its own file. */
TEST(any_set_of_descriptors_arrives_in_place)
{
    for (uint64_t round = 1; round <= 6; round++) {
        uint64_t seed = round;
        const char *script =
            "for n in $(ls /proc/$$/fd); do ((n < 3)) || eval \"exec $n>&-\"; done;";
        const char *listed = "";
        for (int pe = 0; pe < 3; pe++) {
            bool has_input = random_below(&seed, 2), has_errors = random_below(&seed, 2);
            const char *numbers = "";
            listed =
                case_text("%s%d:%s 1%s", listed, pe, has_input ? " 0" : "", has_errors ? " 2" : "");
            for (int number = 3; number < (round == 1 && pe == 1 ? 600 : 14); number++) {
                if (random_below(&seed, 2))
                    continue;
                numbers = case_text("%s %d", numbers, number);
                listed = case_text("%s %d=%d.%d", listed, number, pe, number);
            }
            script =
                case_text("%s [ $R != %d ] || { for n in %s; do eval \"exec $n>$R.$n\"; done; "
                          "exec ./p descriptors %s %s; };",
                          script, pe, numbers, has_input ? "" : "<&-", has_errors ? "" : "2>&-");
            listed = case_text("%s\n", listed);
        }
        assert_prints(shell(case_text("oshrun -np 3 bash -c 'R=$PMI_RANK; %s' | sort", script)),
                      listed);
    }
}

TEST(a_pes_parent_is_its_wrapper)
{
    assert_prints(wrapped("-np 3", "./p parent $$; true"), "");
}

TEST(output_keeps_the_order_that_the_program_gives_it)
{
    assert_prints(wrapped("-np 3", "echo a; ./p; ./p bye; echo z"),
                  "a\na\na\n" HELLO BYE "z\nz\nz\n");
    assert_prints(wrapped("-np 2 --tag-output", "./p; true"),
                  "[PE 0] hello 0 of 2\n[PE 1] hello 1 of 2\n");
    assert_prints(shell("oshrun -np 2 --stdout-file %r sh -c 'echo a; cd /; \"$OLDPWD/p\"; echo z' "
                        "&& cat 1"),
                  "a\nhello 1 of 2\nz\n");
}

TEST(programs_that_run_at_once_find_their_like)
{
    assert_prints(shell("cp p q; oshrun -np 3 sh -c './p | ./q input' | sort"),
                  "0 read hello 0 of 3\n1 read hello 1 of 3\n2 read hello 2 of 3\n");
}

TEST(the_usual_wrappers_reach_the_job)
{
    const char *const wrappers[] = {
        "env -i",
        "timeout 99",
        "setsid -w",
        "nice",
        "stdbuf -oL",
        "xargs -a /dev/null",
        "bash -c 'ulimit -x unlimited; exec \"$0\"'",
        "python3 -c 'import subprocess, sys; subprocess.run(sys.argv[1:], env={}, check=True)'"};
    for (size_t index = 0; index < COUNT_OF(wrappers); index++)
        assert_prints(shell(case_text("oshrun -np 3 %s ./p", wrappers[index])), HELLO);
    assert_finding(shell("oshrun -np 2 --check env -i ./p race"), "race", "shmem_long_p");
}

TEST(each_wrapper_gets_its_pes_status)
{
    assert_prints(wrapped("-np 3 --ordered-output", "./p exit $((R * 2)); echo $?"), "0\n2\n4\n");
    struct result result = wrapped("-np 3", "./p exit $((R == 1 ? 9 : 0))");
    assert_status(result, 9);
    assert_string_equal(result.err, "");
}

TEST(a_wrapper_goes_on_while_other_pes_still_run)
{
    assert_prints(wrapped("-np 2", "./p outlast 0; touch released"), "");
    assert_prints(wrapped("-np 2", "yes 2>&- | ./p outlast 1 3>&1 | cat; touch released"), "");
    assert_prints(wrapped("-np 2", "./p outlast 1 fail || { echo $?; touch released; }"), "3\n");
}

TEST(a_leak_fails_the_launch_after_the_wrappers_have_gone_on)
{
    struct result result =
        shell(case_text("oshrun -np 2 sh -c '\"$0\" outlast 1 leak; touch released' '%s'",
                        build("oshcc -g -fsanitize=address", source)));
    assert_status(result, 1);
    assert_contains(result.err, "LeakSanitizer");
}

TEST(a_signal_is_heard_once)
{
    assert_prints(
        shell("set -m; oshrun -np 2 --ordered-output bash -c 'trap : USR2; ./p count 12' & set +m; "
              "await host; kill -USR2 -$!; wait $!"),
        "0 heard 1\n1 heard 1\n");
    /* As pkill sends it. */
    assert_prints(
        shell("oshrun -np 2 --ordered-output sh -c 'echo $$ >$PMI_RANK; exec ./p count 40' & "
              "until [ -s host ]; do sleep 0.01; done; kill -40 $(cat 0 host 1); wait $!"),
        "0 heard 1\n1 heard 1\n");
}

TEST(a_finding_follows_ordered_output)
{
    struct result result = shell(
        "oshrun -np 2 --ordered-output sh -c 'echo from $PMI_RANK; ./p crash 1; exit 5' 2>&1");
    assert_contains(strstr(result.out, "from 1"), "shmemu: error[");
    assert_contains(shell("oshrun -np 2 --ordered-output sh -c 'echo $PMI_RANK; exit 5' 2>&1").out,
                    "0\n1\nshmemu: ");
}

TEST(no_wrapper_hides_a_finding_or_a_crash)
{
    struct result result = wrapped("-np 2 --check", "./p race 2>/dev/null; echo $?");
    assert_finding(result, "race", marked("", source, "race", ""));
    assert_string_equal(result.out, "70\n70\n");
    result = wrapped("-np 3", "./p crash 1 | cat");
    assert_status(result, 128 + 11);
    assert_int_equal(occurrences(result.err, "shmemu:"), 1);
}

TEST(a_rank_that_never_comes_ends_the_job)
{
    struct result result = shell("all_gone oshrun -np 3 sh -c '[ $PMI_RANK = 1 ] || ./p; true'");
    assert_status(result, 2);
    assert_contains(result.err, "sh exited with status 0 on PE 1 without starting ./p");
    result = shell("all_gone oshrun -np 3 sh -c '[ $PMI_RANK != 2 ] || exit 4; ./p'");
    assert_status(result, 4);
    assert_contains(result.err, "sh exited with status 4 on PE 2, so the job ends");
    result = wrapped("-np 3", "./p exit $((R == 1 ? 9 : 0)) && ./p");
    assert_status(result, 9);
    assert_contains(result.err, "status 9 on PE 1 without starting ./p");
}

TEST(a_killed_process_ends_the_job)
{
    const char *command = "all_gone oshrun -np 2 bash -c './p hang & [ $PMI_RANK != %d ] || "
                          "{ await ready; kill -KILL $!; }; wait $!'";
    struct result result;
    for (int pe = 0; pe < 2; pe++) {
        result = shell(case_text(command, pe));
        assert_status(result, 128 + 9);
        assert_contains(result.err, case_text("the process that stood for PE %d was killed", pe));
    }
    result = shell("oshrun -np 2 sh -c './p count 10 || exit' & until [ -s host ]; do sleep 0.01; "
                   "done; kill -KILL $(<host); wait $!");
    assert_status(result, 128 + 9);
    result = shell("oshrun -np 2 sh -c 'echo $PPID >second; ./p hang; true' 3> >(cat; touch gone) "
                   "& await ready; "
                   "kill -STOP $!; kill -KILL $(<second) $!; await gone");
    assert_status(result, 0);
    result = shell("oshrun -np 2 sh -c './p hang; sleep 999' 3> >(cat; touch gone) & await ready; "
                   "kill -KILL $!; await gone");
    assert_status(result, 0);
}

TEST(a_wrappers_signal_reaches_its_own_pe)
{
    assert_prints(wrapped("-np 3 --ordered-output",
                          "./p signal 2 & [ $R != 2 ] || { await ready; kill -USR1 $!; }; wait $!"),
                  "0 heard 0\n1 heard 0\n2 heard 10\n");
    assert_prints(
        wrapped(
            "-np 2 --ordered-output",
            "trap : USR1; ./p signal 0 & [ $R != 0 ] || { await ready; kill -USR1 0; }; wait $!"),
        "0 heard 10\n1 heard 0\n");
    struct result result =
        shell("oshrun -np 2 sh -c './p hang; true' & await ready; kill $!; wait $!");
    assert_status(result, 128 + 15);
    assert_contains(result.err, "the job was ended by SIGTERM");
}

TEST(a_signal_that_cannot_be_passed_on_is_named)
{
    struct result result = shell(
        "oshrun -np 2 bash -c 'ulimit -i 0; ./p signal 1 & [ $PMI_RANK = 0 ] || { await ready; "
        "kill -USR1 $!; }; wait' 2>errors & until [ -s errors ]; do sleep 0.01; done; cat errors; "
        "kill -KILL $!");
    assert_contains(result.out, "cannot pass signal 10 on to PE 1");
}

TEST(the_timeout_covers_wrappers_and_program)
{
    const char *program = build("oshcc -g", source);
    const char *command = "cd \"$SCRATCH\"; oshrun -np 2 --timeout $ALLOWED sh -c '%s \"$0\" hang; "
                          "true' '%s'";
    assert_status(run_until_reported(case_text(command, "[ $PMI_RANK = 0 ] || sleep 999;", program),
                                     (const char *[]){"PE 1: still in sh", "PE 0: in ", NULL}),
                  124);
    assert_status(run_until_reported(case_text(command, "", program),
                                     (const char *[]){"error[timeout]", "joined.c:", NULL}),
                  124);
}

TEST(a_program_can_stand_apart_from_the_job)
{
    assert_prints(wrapped("-np 3", "[ $R != 0 ] || SHMEMU_NPES=1 ./p bye; ./p"),
                  "bye 0 of 1\n" HELLO);
    assert_prints(wrapped("-np 3", "./p system 1 \"./p; env -i ./p bye\""),
                  "hello 0 of 1\nbye 0 of 1\n");
    assert_prints(wrapped("-np 1", "oshrun -np 3 ./p"), HELLO);
}

TEST(ranks_may_have_different_libraries)
{
    assert_prints(wrapped("-np 3", "[ $R = 0 ] || export LD_PRELOAD=libresolv.so.2; ./p"), HELLO);
}

TEST(files_of_the_options_are_in_the_launchers_folder)
{
    struct result result =
        shell("mkdir in; oshrun -np 3 --machine slingshot --trace t.json --report r.html sh -c "
              "'cd in; ../p' && ls in && grep -c shmem_barrier_all t.json r.html");
    assert_status(result, 0);
    assert_contains(result.out, HELLO "t.json:");
    result = shell("mkdir in; oshrun -np 2 --check --findings f.sarif sh -c 'cd in; ../p race'; "
                   "cat f.sarif");
    assert_contains(result.out, "sh -c 'cd in; ../p race'");
}

TEST(the_expected_output_includes_the_wrappers)
{
    const char *command =
        "job() { oshrun -np 3 \"$@\" sh -c 'echo a; ./p; ./p bye | sort; echo z'; "
        "}; job --tag-output | sed '%s' >saved; job --repeat 2 --expect saved";
    assert_clean(shell(case_text(command, "")));
    assert_finding(shell(case_text(command, "s/hello 1/hi/")), "wrong-output", "+hello 1 of 3");
    assert_finding(shell(case_text(command, "/2] z/d")), "wrong-output", "+z");
}

TEST(a_search_runs_behind_one_run_of_the_wrappers)
{
    struct result result = shell(
        "oshrun -np 3 --explore sh -c 'R=$PMI_RANK; echo x$R >in$R; if [ $R = 1 ]; then "
        "echo piped | ./p input; else ./p input <in$R; fi | tee log$R >/dev/null' && cat log*");
    assert_string_equal(result.out, "0 read x0\n1 read piped\n2 read x2\n");
    assert_contains(result.err, "explored all 6 schedules");
    result = wrapped("-np 3 --explore", "echo $R >in$R; cat in$R | ./p input");
    assert_lacks(result.err, "different");
    result = shell("oshrun -np 2 --explore sh -c './p late; true' 2>errors >&2; echo $?; "
                   "eval \"$(sed -n 's/.*to replay this run: //p' errors)\" >&2; echo $?");
    assert_string_equal(result.out, "5\n5\n");
    assert_contains(wrapped("-np 2 --explore --expect /dev/null", "./p | cat").err,
                    "has redirected the program's output");
}

TEST(a_search_keeps_the_order_of_the_ranks)
{
    const char *flags = "-np 3 --ordered-output --explore";
    struct result result = wrapped(
        case_text("%s --tag-output", flags),
        "echo a; if [ $R = 1 ]; then ./p input | cat; else ./p input; fi </dev/null; echo z");
    const char *lines = "";
    for (int pe = 0; pe < 3; pe++)
        lines =
            case_text("%s[PE %d] a\n[PE %d] %d read nothing\n[PE %d] z\n", lines, pe, pe, pe, pe);
    assert_string_equal(result.out, lines);
    assert_string_equal(result.err, "shmemu: explored all 6 schedules (loads and stores went "
                                    "unseen; rebuild with `oshcc --check`)\n");
    const char *command =
        "printf '" HELLO "' >saved; oshrun %s --expect saved sh -c 'echo a; ./p %s' 2>&1";
    result = shell(case_text(command, flags, "hello"));
    assert_status(result, 0);
    assert_contains(result.out, "a\nhello 0 of 3\na\nhello 1 of 3\na\nhello 2 of 3\nshmemu: ");
    assert_contains(shell(case_text(command, flags, "bye")).out, "+bye 2 of 3");
}

TEST(the_run_that_fails_is_ordered_apart_from_the_first)
{
    struct result result =
        shell("oshrun -np 2 --ordered-output --explore sh -c './p late; true' "
              "2>&1 | tee log; eval \"$(sed -n 's/.*to replay this run: //p' log)\"");
    assert_contains(result.out, "unfinished 0late 1 of 2\nunfinished 1\nshmemu: a run fails");
    assert_contains(result.out, "passed:\nlate 0 of 2\nunfinished 0late 1 of 2\nunfinished 1\n");
    assert_int_equal(occurrences(result.out, "late 0 of 2\nunfinished 0late 1 of 2\nunfinished 1"),
                     3);
}

TEST(valgrind_on_one_rank_checks_them_all)
{
    struct result result =
        wrapped("-np 3", "$([ $R = 1 ] && echo valgrind -q --error-exitcode=9) ./p overrun");
    assert_status(result, 9);
    assert_contains(result.err, "PE 2");
    assert_contains(result.err, marked("(", source, "overrun", ")"));
}

TEST(valgrind_gives_one_summary)
{
    struct result result = wrapped("-np 2", "valgrind ./p overrun");
    assert_int_equal(occurrences(result.err, "ERROR SUMMARY"), 1);
    assert_contains(result.err, "ERROR SUMMARY: 1 errors");
    assert_contains(result.err, "PE 1 runs in process");
}

TEST(gdb_sees_every_pe)
{
    struct result result =
        wrapped("-np 3", "$([ $R = 2 ] && echo gdb -nx -batch -ex run -ex bt --args) ./p crash 1");
    assert_contains(result.out, "\"PE 1\" received signal SIGSEGV");
    result = shell("printf 'break show\\nrun\\np *arguments\\ndelete\\nrun\\n' | HOME=$PWD oshrun "
                   "--gdb -np 2 sh -c 'X=$PMI_RANK ./p show word >out$PMI_RANK' && cat out1");
    assert_status(result, 0);
    assert_contains(result.out, "\"word\"");
    assert_contains(result.out, "1: word X=1");
}

TEST(a_program_that_comes_too_late_is_refused)
{
    struct result result = shell("env $(oshrun -np 2 env | grep -m 1 ^SHMEMU_TICKET=) ./p");
    assert_status(result, 2);
    assert_contains(result.err, "the launcher has ended");
    assert_contains(result.err, "unset SHMEMU_TICKET");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(each_pe_has_what_its_wrapper_gave_it),
        CASE(each_pe_has_its_wrappers_cores_and_limits),
        CASE(redirections_and_pipes_are_each_pes_own),
        CASE(any_set_of_descriptors_arrives_in_place),
        CASE(a_pes_parent_is_its_wrapper),
        CASE(output_keeps_the_order_that_the_program_gives_it),
        CASE(programs_that_run_at_once_find_their_like),
        CASE(the_usual_wrappers_reach_the_job),
        CASE(each_wrapper_gets_its_pes_status),
        CASE(a_wrapper_goes_on_while_other_pes_still_run),
        CASE(a_leak_fails_the_launch_after_the_wrappers_have_gone_on),
        CASE(a_signal_is_heard_once),
        CASE(a_finding_follows_ordered_output),
        CASE(no_wrapper_hides_a_finding_or_a_crash),
        CASE(a_rank_that_never_comes_ends_the_job),
        CASE(a_killed_process_ends_the_job),
        CASE(a_wrappers_signal_reaches_its_own_pe),
        CASE(a_signal_that_cannot_be_passed_on_is_named),
        CASE(the_timeout_covers_wrappers_and_program),
        CASE(a_program_can_stand_apart_from_the_job),
        CASE(ranks_may_have_different_libraries),
        CASE(files_of_the_options_are_in_the_launchers_folder),
        CASE(the_expected_output_includes_the_wrappers),
        CASE(a_search_runs_behind_one_run_of_the_wrappers),
        CASE(a_search_keeps_the_order_of_the_ranks),
        CASE(the_run_that_fails_is_ordered_apart_from_the_first),
        CASE(valgrind_on_one_rank_checks_them_all),
        CASE(valgrind_gives_one_summary),
        CASE(gdb_sees_every_pe),
        CASE(a_program_that_comes_too_late_is_refused),
    };
    return RUN_CASES(cases);
}
