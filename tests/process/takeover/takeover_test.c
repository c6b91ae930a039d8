/* Programs that were built without the wrappers, and Python, as the PEs of a job. */
#include "tests/tools/launching.h"

#define PYTHON "/usr/bin/python3"
#define IN_SCRATCH "set -e; unset PYTHONUNBUFFERED; cd \"$SCRATCH\"; "
#define OSHRUN "oshrun --ordered-output -np 2 "

/* `plain` knows nothing of shmemu, and the library that it calls does. */
static void build_programs(void)
{
    run_cleanly("set -e; sources=$PWD/tests/process/programs; cd \"$SCRATCH\"; "
                "[ -e plain ] && exit; "
                "mpicc -shared -fPIC \"$sources/rank_library.c\" -o librank.so; "
                "cc \"$sources/rank_caller.c\" -L. -lrank -Wl,-rpath,\"$PWD\" -o plain; "
                "cc -no-pie \"$sources/rank_caller.c\" -L. -lrank -Wl,-rpath,\"$PWD\" -o fixed; "
                "cc -shared -xc /dev/null -o users.so; "
                "cp \"$sources/rank.py\" .");
}

TEST(a_plain_executable_becomes_a_job)
{
    build_programs();
    assert_string_equal(run_cleanly(IN_SCRATCH OSHRUN "./plain"),
                        "0 of 2, constructed 1 and 1, preload none\n"
                        "1 of 2, constructed 1 and 1, preload none\n");
}

/* The loader keeps little room for the initial-exec variables of all that is opened late. */
TEST(with_no_launcher_the_library_leaves_thread_local_room_for_others)
{
    build_programs();
    assert_string_equal(
        run_cleanly(IN_SCRATCH "echo '__thread char room[512]; char *own(void) { return room; }' | "
                               "cc -shared -fPIC -ftls-model=initial-exec -xc - -o room.so; " PYTHON
                               " -c 'import ctypes; ctypes.CDLL(\"libgomp.so.1\"); "
                               "ctypes.CDLL(\"./room.so\"); import rank'"),
        "0 of 1\n");
}

TEST(the_users_preload_is_kept)
{
    build_programs();
    assert_contains(run_cleanly(IN_SCRATCH "LD_PRELOAD=./users.so " OSHRUN "./plain"),
                    "1 of 2, constructed 1 and 1, preload ./users.so\n");
}

TEST(an_executable_at_a_fixed_address_is_refused)
{
    build_programs();
    assert_refused("-np 2 ./fixed", "with -pie");
}

TEST(the_installation_may_have_any_path)
{
    build_programs();
    assert_contains(run_cleanly(IN_SCRATCH "mkdir -p 'a b:c/bin'; cp -a \"$BUILD/lib\" 'a b:c'; "
                                           "cp \"$BUILD/bin/oshrun\" 'a b:c/bin'; "
                                           "'a b:c/bin/'" OSHRUN PYTHON " rank.py"),
                    "0 of 2\n1 of 2\n");
    assert_contains(run_cleanly(IN_SCRATCH "'a b:c/bin/'" OSHRUN "sh -c './plain; true'"),
                    "1 of 2");
}

TEST(python_runs_in_each_way_of_naming_a_script)
{
    static const char *const commands[] = {
        PYTHON " rank.py", PYTHON " -m rank", PYTHON " -c 'import rank'",
        "./direct",        "./by-env",        "./with-flags"};
    build_programs();
    run_cleanly(IN_SCRATCH "script() { printf '%%s\\nimport rank\\n' \"$2\" >$1; chmod +x $1; }; "
                           "script direct '#! " PYTHON " -B '; "
                           "script by-env '#!/usr/bin/env python3\r'; "
                           "script with-flags '#!/usr/bin/env -S python3 -B -S'");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        assert_string_equal(
            run_cleanly(IN_SCRATCH "PATH=$BUILD/bin:/usr/bin " OSHRUN "%s", commands[i]),
            "0 of 2\n1 of 2\n");
}

TEST(a_virtual_environment_is_found)
{
    static const char *const kinds[] = {"--symlinks", "--copies"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const char *venv = case_text("%s/v%zu", scratch_folder(), i);
        run_cleanly(PYTHON " -m venv --without-pip %s '%s'", kinds[i], venv);
        assert_string_equal(run_cleanly("PATH='%s/bin':$PATH oshrun -np 1 python -c "
                                        "'import sys; print(sys.prefix, sys.executable)'",
                                        venv),
                            case_text("%s %s/bin/python\n", venv, venv));
    }
}

TEST(a_python_with_no_library_is_refused_with_the_cure)
{
    run_cleanly(IN_SCRATCH "echo 'void Py_BytesMain(void) {} int main(void) {}' | "
                           "cc -no-pie -rdynamic -xc - -o python3.9");
    assert_refused("-np 2 ./python3.9 -c 'from mpi4py import MPI'", "apt install libpython3.9");
    run_cleanly(IN_SCRATCH "oshrun -np 2 ./python3.9 -c 'import anything'");
}

TEST(without_a_launcher_python_is_a_job_of_one)
{
    build_programs();
    assert_string_equal(run_cleanly(IN_SCRATCH PYTHON " rank.py"), "0 of 1\n");
    assert_string_equal(run_cleanly(IN_SCRATCH "oshrun -np 2 " PYTHON " -c 'import rank, os, sys; "
                                               "os.system(sys.executable + \" rank.py\")' | sort"),
                        "0 of 1\n0 of 1\n0 of 2\n1 of 2\n");
    struct result result = run(IN_SCRATCH "SHMEMU_NPES=2 " PYTHON " rank.py");
    assert_status(result, 2);
    assert_contains(result.err, "start it with shmemu's mpiexec");
}

/* Were the line kept in Python's buffer, _exit would lose it. */
TEST(python_prints_line_by_line)
{
    assert_string_equal(run_cleanly("PYTHONUNBUFFERED= " OSHRUN PYTHON " -c 'import os, sys; "
                                    "print(sys.stdout.isatty()); os._exit(0)'"),
                        "False\nFalse\n");
}

TEST(ctrl_c_ends_python_as_an_interruption)
{
    build_programs();
    struct result result =
        run(IN_SCRATCH "mkfifo ready; (read <ready; kill -INT $$) & "
                       "exec env --default-signal=INT oshrun -np 1 " PYTHON " -c "
                       "'import time\n"
                       "print(file=open(\"ready\", \"w\"), flush=True)\n"
                       "while True: time.sleep(0.01)'");
    assert_status(result, 130);
    assert_contains(result.err, "KeyboardInterrupt");
    assert_contains(result.err, "ended by SIGINT (Ctrl-C)");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_plain_executable_becomes_a_job),
        CASE(with_no_launcher_the_library_leaves_thread_local_room_for_others),
        CASE(the_users_preload_is_kept),
        CASE(an_executable_at_a_fixed_address_is_refused),
        CASE(the_installation_may_have_any_path),
        CASE(python_runs_in_each_way_of_naming_a_script),
        CASE(a_virtual_environment_is_found),
        CASE(a_python_with_no_library_is_refused_with_the_cure),
        CASE(without_a_launcher_python_is_a_job_of_one),
        CASE(python_prints_line_by_line),
        CASE(ctrl_c_ends_python_as_an_interruption),
    };
    return RUN_CASES(cases);
}
