/* Scripts that call the library through ctypes. $PYTHON names another interpreter than Debian's. */
#include "tests/support/harness.h"

#include <stdlib.h>
#include <string.h>

#define SCRIPT "tests/core/programs/script.py"
#define PYTHON "${PYTHON:-/usr/bin/python3} -B -S "

static struct result run_script(const char *flags, const char *scenario)
{
    return run("mpiexec -n 2 %s " PYTHON SCRIPT " %s", flags, scenario);
}

/* "script.py:21", for the line that ends with this comment. */
static const char *line(const char *comment)
{
    return case_text("script.py:%ld",
                     strtol(run_cleanly("grep -n '# %s$' " SCRIPT, comment), NULL, 10));
}

TEST(a_deadlock_names_the_line_and_the_end_of_the_script)
{
    struct result result = run_script("", "deadlock");
    assert_finding(result, "deadlock",
                   case_text("PE 1 at %s in receive(): waits in MPI_Recv", line("receive")));
    assert_contains(result.err, "| library.MPI_Recv(word, 1, INT, peer, 0, WORLD, None)");
    assert_contains(result.err, "PE 0 at the script's end: waits in MPI_Finalize");
    assert_lacks(result.err, "-g");
}

TEST(the_handler_for_ctrl_c_hides_no_deadlock)
{
    struct result result = run_script("", "deadlock_in_thread");
    assert_finding(result, "deadlock", case_text("%s in receive(): another", line("receive")));
    assert_contains(result.err, line("join"));
}

TEST(a_mismatch_names_the_lines_of_both_pes)
{
    struct result result = run_script("", "mismatch");
    assert_finding(result, "collective-mismatch", line("barrier"));
    assert_contains(result.err, line("broadcast"));
}

TEST(a_race_is_reported_once_and_suppressed_by_function_or_line)
{
    struct result result = run_script("--check --findings \"$SCRATCH/found\"", "race");
    assert_finding(result, "race", case_text("%s in race()", line("post")));
    assert_contains(result.err, case_text("%s in send()", line("send")));
    assert_lacks(strstr(result.err, "error[race]") + 1, "error[");
    assert_contains(run_cleanly("cat \"$SCRATCH/found\""), SCRIPT "\"");
    assert_clean(run_script("--check --suppress race:send", "race"));
    assert_clean(run_script(case_text("--check --suppress race:%s", line("post")), "race"));
}

TEST(a_timeout_finds_the_pes_that_poll_or_compute)
{
    const char *parts[] = {case_text("PE 0 at %s in has_message(): polls in", line("probe")),
                           case_text("PE 1 at %s in ", line("compute")), NULL};
    assert_status(
        run_until_reported("mpiexec -n 2 --timeout $ALLOWED " PYTHON SCRIPT " busy", parts), 124);
}

TEST(a_crash_has_the_scripts_frames)
{
    struct result result = run_script("", "crash");
    assert_contains(result.err, case_text("PE 1 at %s in crash()\n", line("crash")));
    assert_contains(result.err, case_text("#2 %s in <module>\n", line("main")));
}

TEST(arguments_and_results_pass_through_the_stubs)
{
    assert_clean(run_script("", "arguments"));
}

TEST(lines_of_the_bindings_and_the_standard_library_are_passed_over)
{
    struct result result =
        run("mkdir \"$SCRATCH/mpi4py\" && touch \"$SCRATCH/mpi4py/__init__.py\" && "
            "echo 'def call(f, x): f(x)' >\"$SCRATCH/mpi4py/wrapper.py\" && "
            "PYTHONPATH=$SCRATCH mpiexec -n 1 --stats " PYTHON SCRIPT " through_libraries");
    assert_status(result, 0);
    assert_contains(result.err, case_text("%s MPI_Barrier", line("wrapped")));
    assert_lacks(result.err, "wrapper.py");
    assert_lacks(result.err, "contextlib.py");
}

TEST(code_at_the_address_of_freed_code_has_its_own_line)
{
    struct result result = run("mpiexec -n 1 --stats " PYTHON SCRIPT " reused_code");
    for (int number = 0; number < 5; number++)
        assert_contains(result.err, case_text("é%d.py:1 MPI_Barrier", number));
}

TEST(the_users_own_c_code_comes_before_the_script)
{
    run_cleanly(
        "mpicc -shared -fPIC tests/core/programs/script_kernel.c -o \"$SCRATCH/kernel.so\"");
    struct result result = run_script("", "own_library \"$SCRATCH/kernel.so\"");
    assert_finding(result, "deadlock", "script_kernel.c:7 in wait_for_nobody()");
    assert_contains(result.err, case_text("called from %s in own_library()", line("kernel")));
}

TEST(the_string_of_a_returned_error_explains_it)
{
    assert_contains(run_script("", "explained").out,
                    "MPI_ERR_RANK: invalid rank; last in MPI_Send: the destination is rank 7");
}

TEST(an_uncaught_exception_ends_the_job)
{
    struct result result = run_script("--check", "exception");
    assert_status(result, 1);
    assert_contains(result.err, "ValueError: on purpose\n");
    assert_lacks(result.err, "shmemu:");
}

TEST(an_exit_with_a_status_ends_those_that_wait_and_lets_others_finish)
{
    static const char *const others[] = {"receive", "barrier", "poll", "finish"};
    for (size_t index = 0; index < COUNT_OF(others); index++) {
        struct result result = run_script("--check", case_text("failure %s", others[index]));
        assert_status(result, 3);
        assert_string_equal(result.err, "");
        assert_string_equal(result.out, strcmp(others[index], "finish") ? "" : "finished\n");
    }
}

TEST(a_search_tells_its_story_by_the_scripts_lines)
{
    struct result result = run("mpiexec -n 3 --explore " PYTHON SCRIPT " wildcard");
    assert_status(result, 1);
    assert_contains(result.err, "AssertionError");
    assert_contains(result.err, "in one step, in script.py:\n");
}

TEST(a_search_sees_that_a_loop_counts)
{
    struct result result = run_script("--explore", "counted_polls");
    assert_status(result, 0);
    assert_contains(result.err, "explored all 1 schedules (Python's own");
}

TEST(hashes_repeat_under_a_schedule_and_differ_between_ranks)
{
    const char *first = run_script("--chaos=1 --ordered-output", "hashes").out;
    assert_string_equal(run_script("--chaos=2 --ordered-output", "hashes").out, first);
    assert_true(strtoll(first + 2, NULL, 10) != strtoll(strchr(first, '\n') + 3, NULL, 10));
}

TEST(only_an_extension_module_is_told_of_features_for_shmem4py)
{
    static const char compile[] = "echo 'int has = PySHMEM_HAVE_shmem_team_t;' | oshcc -xc "
                                  "-fsyntax-only %s -include shmem.h -";
    assert_clean(run(compile, "$(pkg-config --cflags python3) -include Python.h"));
    assert_contains(run(compile, "").err, "undeclared");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_deadlock_names_the_line_and_the_end_of_the_script),
        CASE(the_handler_for_ctrl_c_hides_no_deadlock),
        CASE(a_mismatch_names_the_lines_of_both_pes),
        CASE(a_race_is_reported_once_and_suppressed_by_function_or_line),
        CASE(a_timeout_finds_the_pes_that_poll_or_compute),
        CASE(a_crash_has_the_scripts_frames),
        CASE(arguments_and_results_pass_through_the_stubs),
        CASE(lines_of_the_bindings_and_the_standard_library_are_passed_over),
        CASE(code_at_the_address_of_freed_code_has_its_own_line),
        CASE(the_users_own_c_code_comes_before_the_script),
        CASE(the_string_of_a_returned_error_explains_it),
        CASE(an_uncaught_exception_ends_the_job),
        CASE(an_exit_with_a_status_ends_those_that_wait_and_lets_others_finish),
        CASE(a_search_tells_its_story_by_the_scripts_lines),
        CASE(a_search_sees_that_a_loop_counts),
        CASE(hashes_repeat_under_a_schedule_and_differ_between_ranks),
        CASE(only_an_extension_module_is_told_of_features_for_shmem4py),
    };
    return RUN_CASES(cases);
}
