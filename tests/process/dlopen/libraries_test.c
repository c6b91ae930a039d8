/* Libraries that know nothing of shmemu, linked or opened, are each PE's own. */
#include "tests/support/harness.h"
#include "tests/support/marks.h"

#define PROGRAMS "tests/process/programs/"

static const char *opener(const char *compiler)
{
    run_cleanly("[ -e $SCRATCH/plugins ] || tests/process/build-plugins $SCRATCH/plugins");
    return build(compiler, PROGRAMS "opener.c -rdynamic");
}

TEST(dlopen_gives_each_pe_a_copy)
{
    run_cleanly("tests/process/run-scenarios $SCRATCH %s oshrun", opener("oshcc"));
}

TEST(the_tools_follow_it_there)
{
    const char *program = opener("oshcc -fsanitize=address");
    run_cleanly("cd $(mktemp -d -p $SCRATCH); for scenario in reopening thread_locals run_path; do "
                "oshrun -np 3 %s $scenario || exit; done",
                program);
    program = opener("oshcc");
    run_cleanly("cd $(mktemp -d -p $SCRATCH); oshrun -np 2 valgrind -q %s private_state", program);
    assert_int_equal(occurrences(run("cd $(mktemp -d -p $SCRATCH); oshrun -np 2 valgrind -q "
                                     "--leak-check=full %s leaking",
                                     program)
                                     .err,
                                 "plugin_leak"),
                     2);
    assert_contains(run("cd $(mktemp -d -p $SCRATCH); SHMEMU_NPES=3 gdb -nx -batch -ex "
                        "'set breakpoint pending on' -ex 'break plugin_count' -ex run -ex bt "
                        "--args %s private_state",
                        program)
                        .out,
                    "in private_state ()");
}

TEST(another_mpi_is_refused_without_the_launcher_too)
{
    run_cleanly(
        "cd $SCRATCH; cc -shared -fPIC -xc - -o other.so <<<'int PMPI_Init(void) { return 0; }'; "
        "echo 'void *dlopen(const char *, int); "
        "int main(void) { return !dlopen(\"./other.so\", 1); }' >main.c; "
        "mpicc main.c -o opens; mpicc main.c -Wl,--no-as-needed ./other.so -o links");
    static const char *const programs[] = {"./opens", "./links"};
    for (size_t index = 0; index < COUNT_OF(programs); index++) {
        struct result result = run("cd $SCRATCH; SHMEMU_NPES=2 %s", programs[index]);
        assert_status(result, 2);
        assert_contains(result.err, "another OpenSHMEM or MPI");
    }
}

TEST(fftw_and_hdf5_work_on_every_rank)
{
    run_cleanly("cd $SCRATCH; mpiexec -n 8 %s",
                build("mpicc", PROGRAMS "science.c -lfftw3 $(pkg-config --cflags --libs hdf5)"));
}

TEST(fortrans_units_are_each_pes_own)
{
    const char *program =
        build("gfortran", PROGRAMS "units.f90 -L$BUILD/lib -Wl,-rpath,$BUILD/lib -loshmem");
    assert_string_equal(run_cleanly("cd $SCRATCH; oshrun -np 3 %s >log; cat log unit?", program),
                        "first\nsecond\n0\n1\n2\n");
}

TEST(each_pe_can_be_a_python_with_numpy)
{
    const char *program =
        build("oshcc", PROGRAMS "python.c $(pkg-config --cflags --libs python3-embed)");
    assert_string_equal(
        run_cleanly("PATH=$BUILD/bin:/usr/bin oshrun --ordered-output -np 4 %s '\n"
                    "import ctypes, numpy, subprocess\n"
                    "shmem = ctypes.CDLL(None)\n"
                    "me = shmem.shmem_my_pe()\n"
                    "numpy.set_printoptions(precision=me)\n"
                    "shmem.shmem_barrier_all()\n"
                    "rank = subprocess.check_output(\"echo $PMI_RANK\", shell=True)\n"
                    "print(int(rank), numpy.full((1, 3), 1 / 3) @ numpy.full(3, 1 / 9))'",
                    program),
        "0 [0.]\n1 [0.1]\n2 [0.11]\n3 [0.111]\n");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(dlopen_gives_each_pe_a_copy),
        CASE(the_tools_follow_it_there),
        CASE(another_mpi_is_refused_without_the_launcher_too),
        CASE(fftw_and_hdf5_work_on_every_rank),
        CASE(fortrans_units_are_each_pes_own),
        CASE(each_pe_can_be_a_python_with_numpy),
    };
    return RUN_CASES(cases);
}
