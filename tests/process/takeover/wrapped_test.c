/* A takeover behind a wrapper, and a Python that is only a helper, or a wrapper itself. */
#include "tests/support/harness.h"

#define PYTHON "/usr/bin/python3"
#define UNUSED_MPI "\nif False: from mpi4py import MPI"
#define BOTH_RANKS "0 of 2\n1 of 2\n"

/* rank.py loads MPI by name. Of `installed`, shmemu can tell nothing. */
static struct result run_in_scratch(const char *command)
{
    run_cleanly("set -e; sources=$PWD/tests/process/programs; cd \"$SCRATCH\"; "
                "[ -e plain ] && exit; "
                "mpicc -shared -fPIC \"$sources/rank_library.c\" -o librank.so; "
                "cc \"$sources/rank_caller.c\" -L. -lrank -Wl,-rpath,\"$PWD\" -o plain; "
                "cp \"$sources/rank.py\" .; " PYTHON " -m venv --without-pip venv; "
                "site=$(echo venv/lib/*/site-packages); touch $site/installed.py; "
                "cp rank.py $site/secret.py; echo 'import secret' >indirect.py; "
                "echo 'import os; os.system(\"./plain\")' >$site/starter.py; "
                "echo 'int PMPI_Init(void) { return 0; }' | "
                "cc -shared -xc - -Wl,-soname,libmpi.so.40 -o libmpi.so.40");
    return run("set -o pipefail; unset PYTHONUNBUFFERED; cd \"$SCRATCH\"; . venv/bin/activate; "
               "%s | cut -d, -f1 | sort",
               command);
}

static void assert_prints(const char *command, const char *lines)
{
    struct result result = run_in_scratch(command);
    assert_clean(result);
    assert_string_equal(result.out, lines);
}

static void assert_refuses(const char *command, const char *cure)
{
    struct result result = run_in_scratch(command);
    assert_status(result, 2);
    assert_string_equal(result.out, "");
    assert_contains(result.err, cure);
}

TEST(a_wrapper_reaches_the_program)
{
    assert_prints("oshrun -np 2 sh -c './plain; true'", BOTH_RANKS);
    assert_prints("oshrun -np 2 env A=1 python rank.py", BOTH_RANKS);
    assert_prints("oshrun -np 2 sh -c '. venv/bin/activate; python indirect.py'", BOTH_RANKS);
}

TEST(a_helper_may_run_on_any_ranks)
{
    static const char *const modules[] = {"json", "installed"};
    for (size_t i = 0; i < COUNT_OF(modules); i++) {
        const char *helper = case_text("X=$(python -c \"import %s; print(7)\")", modules[i]);
        assert_prints(case_text("oshrun -np 2 sh -c '%s; [ $X = 7 ] && python rank.py'", helper),
                      BOTH_RANKS);
        assert_prints(
            case_text("oshrun -np 2 sh -c '[ $PMI_RANK = 1 ] || %s; python rank.py'", helper),
            BOTH_RANKS);
        assert_prints(case_text("oshrun -np 2 sh -c './plain; [ $PMI_RANK = 1 ] || %s'", helper),
                      BOTH_RANKS);
    }
}

/* Prints what the launcher has made of the Python. */
#define TELL                                                                                \
    "import os; print(\"pe\" if \"libshmemu.so\" in open(\"/proc/self/maps\").read() else " \
    "\"plain\")"

static void write_packages(void)
{
    run_in_scratch(
        "{ [ -e own ] && exit; site=$(echo venv/lib/*/site-packages); "
        "mkdir -p own/inner $site/mpi4py $site/tool tidy; "
        "touch own/__init__.py $site/{mpi4py,tool}/__init__.py $site/mpi4py/MPI.py "
        "tidy/{__init__,util}.py; "
        "{ echo 'from mpi4py import MPI'; cat rank.py; } | tee own/inner/core.py "
        ">$site/tool/core.py; "
        "printf 'from .inner import (\\n  core,\\n)\\n' >own/__main__.py; "
        "echo 'from . import core' >$site/tool/__main__.py; "
        "printf '#!%s\\nimport sys, \\\\\\r\\n tool.core\\n' $PWD/venv/bin/python >venv/bin/tool; "
        "chmod +x venv/bin/tool; printf 'from . import util\\n%s\\n' '" TELL
        "' >tidy/__main__.py; }");
}

/* Each is told from a helper, or it would give way to the other rank's program. */
TEST(the_program_is_known_in_its_usual_forms)
{
    static const char *const commands[] = {"python -m own",
                                           "python -m tool",
                                           "tool",
                                           "python -c \"from own.inner import core\"",
                                           "python <<END\nimport tool.core\nEND\n",
                                           "python - <own/inner/core.py"};
    write_packages();
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        assert_prints(case_text("oshrun -np 2 sh -c '[ $PMI_RANK = 0 ] && exec python "
                                "own/inner/core.py; %s'",
                                commands[i]),
                      BOTH_RANKS);
}

/* As an ordinary process it waits for no other rank. */
TEST(a_helper_is_known_in_its_usual_forms)
{
    static const char *const codes[] = {"# from mpi4py import MPI",
                                        "\"\"\"\nimport mpi4py.MPI\"\"\"",
                                        "import mpi4py, concurrent.futures; MPI = 1",
                                        "code = trace = 1",
                                        "from importlib import metadata",
                                        "def f():\n yield from range(1)"};
    write_packages();
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        assert_prints(case_text("oshrun -np 2 env python -c '%s\n" TELL "'", codes[i]),
                      "plain\nplain\n");
    assert_prints("oshrun -np 2 env python -m tidy", "plain\nplain\n");
    assert_prints("oshrun -np 2 env python -c 'import installed; " TELL "'", "pe\npe\n");
}

TEST(one_rank_may_end_with_a_script_that_could_use_mpi)
{
    assert_prints(
        "oshrun -np 2 sh -c './plain; [ $PMI_RANK = 1 ] || python -c \"print(7)" UNUSED_MPI "\"'",
        BOTH_RANKS "7\n");
}

TEST(a_helper_leaves_the_programs_trace_alone)
{
    assert_prints("{ oshrun -np 2 --trace t.json sh -c './plain; python -c \"import installed\"' "
                  "&>/dev/null; grep -om1 MPI_Allreduce t.json | uniq; }",
                  "MPI_Allreduce\n");
}

TEST(python_may_be_the_wrapper)
{
    static const char *const codes[] = {
        "import os; os.execv(\"plain\", [\"plain\"])",
        "import os, installed; os.execv(\"plain\", [\"plain\"])",
        "import subprocess; subprocess.run([\"python\", \"rank.py\"], check=True)",
        "import subprocess, installed; subprocess.run(\"./plain\", check=True)"};
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        assert_prints(case_text("oshrun -np 2 python -c '%s'", codes[i]), BOTH_RANKS);
    assert_prints(case_text("oshrun -np 2 --chaos=1 python -c '%s'", codes[3]), BOTH_RANKS);
    assert_prints("oshrun -np 2 python -c 'import subprocess, secret'", BOTH_RANKS);
    assert_prints("oshrun -np 2 env python -c 'import starter'", BOTH_RANKS);
}

TEST(the_children_of_a_rank_without_mpi_are_never_jobs_of_one_rank)
{
    static const char *const codes[] = {
        "import starter", "import starter" UNUSED_MPI,
        "import subprocess; subprocess.run([\"python\", \"rank.py\"])" UNUSED_MPI};
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        struct result result = run_in_scratch(case_text("oshrun -np 2 python -c '%s'", codes[i]));
        assert_string_equal(result.out, "");
        assert_contains(result.err, "put `env` before the Python");
        assert_prints(case_text("oshrun -np 2 env python -c '%s'", codes[i]), BOTH_RANKS);
    }
    assert_contains(run_in_scratch("oshrun -np 2 --explore env python -c 'import starter'").err,
                    "`import subprocess`");
    assert_prints("oshrun -np 2 --explore python -c 'import subprocess, starter' 2>/dev/null",
                  BOTH_RANKS);
    assert_prints("oshrun -np 2 python -c 'import os; "
                  "os.system(\"oshrun -np 1 ./plain\")" UNUSED_MPI "'",
                  "0 of 1\n0 of 1\n");
}

/* The shell stands for a program that has MPICH inside it, and so reads that variable. */
TEST(a_static_mpi_cannot_start_in_place_of_a_rank)
{
    static const char *const starts[] = {
        "os.system(\"echo ${PMI_PORT%%__*}\")",
        "subprocess.run(\"echo ${PMI_PORT%%__*}\", shell=True, env={})"};
    for (size_t i = 0; i < 2 * COUNT_OF(starts); i++)
        assert_prints(case_text("oshrun -np 2 %s python -c 'import os, subprocess; %s" UNUSED_MPI
                                "'",
                                i % 2 ? "env" : "", starts[i / 2]),
                      "shmemu_cannot_run_a_static_MPI\nshmemu_cannot_run_a_static_MPI\n");
    assert_prints("oshrun -np 2 python -c 'import os, secret; os.system(\"echo $PMI_PORT.\")'",
                  ".\n.\n" BOTH_RANKS);
}

TEST(a_script_without_its_interpreter_is_refused)
{
    assert_refuses("oshrun -np 2 indirect.py", "python3 indirect.py");
    assert_refuses("cp indirect.py bare.py; chmod +x bare.py; oshrun -np 2 ./bare.py",
                   "python3 ./bare.py");
}

TEST(mpi_in_a_process_that_is_no_pe_is_refused)
{
    assert_refuses("oshrun -np 2 bash -c 'enable -f ./librank.so none; echo alone'",
                   "set SHMEMU_TAKEOVER=bash");
    assert_refuses("oshrun -np 2 sh -c 'LD_PRELOAD= python rank.py'", "add to LD_PRELOAD");
}

TEST(an_interpreter_can_be_named_for_takeover)
{
    assert_prints(
        "printf '%s\\n' '#include <dlfcn.h>' '#include <stdio.h>' 'int main(void) { int n, "
        "(*f)(int *) = dlsym(dlopen(\"./librank.so\", 1), \"count_ranks\"), r = f(&n); "
        "printf(\"%d of %d\\n\", r, n); }' | cc -xc - -o loader && "
        "SHMEMU_TAKEOVER=julia,loader oshrun -np 2 sh -c 'env ./loader'",
        BOTH_RANKS);
}

TEST(another_interface_is_refused)
{
    assert_refuses("oshrun -np 2 python -c 'import ctypes; ctypes.CDLL(\"./libmpi.so.40\")'",
                   "use builds for MPICH");
    assert_refuses("echo 'int main(void) {}' | cc -xc - -xnone -Wl,--no-as-needed,-rpath,. "
                   "libmpi.so.40 -o other && oshrun -np 2 sh -c 'true; ./other'",
                   "rebuild it with");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_wrapper_reaches_the_program),
        CASE(a_helper_may_run_on_any_ranks),
        CASE(the_program_is_known_in_its_usual_forms),
        CASE(a_helper_is_known_in_its_usual_forms),
        CASE(one_rank_may_end_with_a_script_that_could_use_mpi),
        CASE(a_helper_leaves_the_programs_trace_alone),
        CASE(python_may_be_the_wrapper),
        CASE(the_children_of_a_rank_without_mpi_are_never_jobs_of_one_rank),
        CASE(a_static_mpi_cannot_start_in_place_of_a_rank),
        CASE(a_script_without_its_interpreter_is_refused),
        CASE(mpi_in_a_process_that_is_no_pe_is_refused),
        CASE(an_interpreter_can_be_named_for_takeover),
        CASE(another_interface_is_refused),
    };
    return RUN_CASES(cases);
}
