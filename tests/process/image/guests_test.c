/* Jobs whose PEs run different executables. */
#include "tests/tools/launching.h"

#include <string.h>

#define IN_SCRATCH "sources=$PWD/tests/process/programs/sections; cd \"$SCRATCH\"; "
#define MPIEXEC IN_SCRATCH "mpiexec --ordered-output "

static void build_names(void)
{
    run_cleanly(IN_SCRATCH "[ -e plugin.so ] || \"$sources/build\"");
}

static void build_roles(void)
{
    run_cleanly(IN_SCRATCH "[ -e worker ] || { mpicc \"$sources/manager.c\" -o manager && "
                           "mpicc --check \"$sources/worker.c\" -o worker; }");
}

static struct result run_roles(const char *flags, const char *mistake)
{
    build_roles();
    return run(MPIEXEC "%s ./manager %s : -n 2 ./worker %s", flags, mistake, mistake);
}

TEST(each_has_its_own_names_libraries_and_thread_locals)
{
    build_names();
    assert_string_equal(run_cleanly(MPIEXEC "-n 2 1/names : 2/names : -wdir 1 ./names"),
                        "library 1\nC 0 0 5\nlibrary 1\nC 1 0 5\nlibrary 2\nC 2 1 5\n"
                        "library 1\nC 3 2 5\n");
    assert_string_equal(run_cleanly(MPIEXEC "2/names : 1/names"),
                        "library 2\nC 0 0 3\nlibrary 1\nC 1 1 3\n");
}

TEST(a_wrapper_may_pick_the_executable)
{
    build_names();
    assert_string_equal(run_cleanly(MPIEXEC "-n 2 sh -c '$((PMI_RANK + 1))/names'"),
                        "library 1\nC 0 0 3\nlibrary 2\nC 1 0 3\n");
}

TEST(languages_mix)
{
    build_names();
    run_cleanly(IN_SCRATCH "mpicxx \"$sources/exceptions.cc\" -o cxx");
    assert_string_equal(run_cleanly(MPIEXEC "./cxx : 1/names : ./cxx"),
                        "C++ 0 0 21\nlibrary 1\nC 1 1 21\nC++ 2 2 21\n");
    if (run("command -v gfortran").status)
        skip();
    run_cleanly(IN_SCRATCH "mpifort \"$sources/commons.f90\" -o fortran");
    assert_string_equal(run_cleanly(MPIEXEC "-n 2 ./fortran : ./cxx"),
                        "Fortran 0 0 210\nFortran 1 0 210\nC++ 2 1 210\n");
}

TEST(a_function_of_another_executable_stays_undefined)
{
    build_names();
    run_cleanly(IN_SCRATCH
                "cc -shared -fPIC -xc - -o call.so "
                "<<<'int only_in_first(void); int call(void) { return only_in_first(); }'"
                " && mpicc -xc - -xnone ./call.so -Wl,--allow-shlib-undefined -o caller "
                "<<<'int call(void); int main(void) { return call(); }'");
    struct result result = run(MPIEXEC "1/names : ./caller");
    assert_status(result, 2);
    assert_contains(result.err, "call.so has called an undefined symbol on PE 1, only_in_first");
}

TEST(the_environment_describes_the_section)
{
    struct result result = run_roles("", "info 'a b'");
    assert_status(result, 0);
    assert_string_equal(result.out, "./worker;info a b;2;\n./worker;info a b;2;\n");
}

TEST(findings_name_each_executables_lines_and_variables)
{
    struct result result = run_roles("", "deadlock");
    assert_contains(result.err, "PE 0 at manager.c:20 in main(): waits in MPI_Recv");
    assert_contains(result.err, "PEs 1-2 at worker.c:55 in main(): waits in MPI_Barrier");
    assert_contains(run_roles("", "crash").err, "worker.c:53 in main()");
    assert_contains(run_roles("--check", "overrun").err, "past the end of workers_rank");
    result = run_roles("--check", "race");
    assert_contains(result.err, " on workers_cell");
    assert_contains(result.err, "PE 0 at manager.c:15");
}

TEST(one_rebuilt_program_does_not_vouch_for_the_other)
{
    assert_contains(run_roles("--explore", "none").err, "loads and stores went unseen");
    assert_contains(
        run(IN_SCRATCH
            "script -qec 'mpiexec --check ./manager none : -n 2 ./worker none' /dev/null")
            .out,
        "manager's own loads and stores were not checked");
}

TEST(the_report_names_the_variables_of_both)
{
    assert_status(run_roles("--report report.html", "race"), 0);
    run_cleanly(IN_SCRATCH
                "grep -q managers_results report.html && grep -q workers_cell report.html");
}

TEST(an_explored_failure_replays)
{
    struct result result = run_roles("--explore", "order");
    assert_status(result, 7);
    assert_contains(result.err, " -np 1 ./manager order : -np 2 ./worker order\n");
    const char *command =
        strstr(result.err, "to replay this run: ") + strlen("to replay this run: ");
    assert_status(run(IN_SCRATCH "%s", command), 7);
}

TEST(openshmem_needs_one_executable)
{
    build_roles();
    assert_string_equal(run_cleanly(MPIEXEC "./worker shmem a : ./worker shmem b"), "b\na\n");
    assert_string_equal(
        run_cleanly(MPIEXEC "./worker shmem a : -x LD_PRELOAD=libresolv.so.2 ./worker shmem b"),
        "b\na\n");
    assert_refused("./manager x : ./worker shmem a", "OpenSHMEM needs one executable on all PEs");
}

TEST(one_sanitizer_serves_all)
{
    build_names();
    build_roles();
    run_cleanly(IN_SCRATCH "mpicc -fsanitize=address \"$sources/worker.c\" -o sanitized");
    run_cleanly(MPIEXEC "./manager fine : -n 2 ./sanitized fine");
    assert_contains(run(MPIEXEC "./manager x : -n 2 ./sanitized overrun").err,
                    "global-buffer-overflow");
    assert_refused("./sanitized x : 2/names", "its thread-local variables do not fit");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(each_has_its_own_names_libraries_and_thread_locals),
        CASE(a_wrapper_may_pick_the_executable),
        CASE(languages_mix),
        CASE(a_function_of_another_executable_stays_undefined),
        CASE(the_environment_describes_the_section),
        CASE(findings_name_each_executables_lines_and_variables),
        CASE(one_rebuilt_program_does_not_vouch_for_the_other),
        CASE(the_report_names_the_variables_of_both),
        CASE(an_explored_failure_replays),
        CASE(openshmem_needs_one_executable),
        CASE(one_sanitizer_serves_all),
    };
    return RUN_CASES(cases);
}
