/* conda-forge's Python, with the mpi4py that is built for its MPICH. Run by `make test-python`. */
#include "tests/support/harness.h"

#define PROGRAMS "tests/python/programs/"
#define EXCHANGE "python -B " PROGRAMS "exchange.py"

TEST(mpi4py_runs_as_it_is)
{
    assert_string_equal(run_cleanly("mpiexec -n 4 " EXCHANGE), "6 4 6\n");
    assert_string_equal(run_cleanly("mpiexec -n 1 " EXCHANGE), "0 1 0\n");
    assert_contains(run_cleanly("mpiexec -n 2 python -m mpi4py.bench helloworld"), "1 of 2");
}

TEST(a_rank_may_do_what_a_process_may)
{
    assert_string_equal(run_cleanly("mpiexec -n 2 python -B -W ignore " PROGRAMS "as_process.py"),
                        "done\ndone\n");
}

TEST(pytest_runs_by_its_first_line)
{
    run_cleanly("printf 'from mpi4py import MPI\\ndef test_size(): "
                "assert MPI.COMM_WORLD.allreduce(1) == 2' >\"$SCRATCH/test_it.py\"");
    assert_contains(run_cleanly("cd \"$SCRATCH\" && mpiexec -n 2 pytest -q"), "1 passed");
}

TEST(the_modes_find_nothing_in_a_valid_script)
{
    static const char *const flags[] = {"--check", "--chaos=1", "--chaos=2"};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        assert_string_equal(run_cleanly("mpiexec -n 3 %s " EXCHANGE, flags[i]), "3 3 3\n");
    struct result result = run("mpiexec -n 3 --machine infiniband " EXCHANGE);
    assert_status(result, 0);
    assert_contains(result.err, "on infiniband, with 3 PEs");
    result = run("mpiexec -n 3 --explore " EXCHANGE);
    assert_status(result, 0);
    assert_contains(result.err, "explored all");
}

TEST(exploring_finds_an_order_that_fails)
{
    struct result result = run("mpiexec -n 3 --explore python -c 'from mpi4py.MPI import "
                               "COMM_WORLD as w\nif w.rank: w.send(w.rank, 0)\n"
                               "else: assert [w.recv(), w.recv()] == [1, 2]'");
    assert_status(result, 1);
    assert_contains(result.err, "AssertionError");
    assert_contains(result.err, "to replay this run");
}

TEST(a_wrapper_may_activate_the_environment)
{
    assert_string_equal(run_cleanly("mpiexec -n 3 bash -c 'X=$(python -c \"import pytest\"); "
                                    "PATH=$BUILD/conda/bin:/usr/bin; " EXCHANGE "'"),
                        "3 3 3\n");
    /* Its processes may grumble about each other's lock. */
    struct result result = run("mpiexec -n 3 micromamba run -p \"$BUILD/conda\" " EXCHANGE);
    assert_status(result, 0);
    assert_string_equal(result.out, "3 3 3\n");
}

static struct result run_code(const char *flags, const char *code)
{
    return run("mpiexec -n 2 %s python -c 'from mpi4py.MPI import COMM_WORLD as w\n%s'", flags,
               code);
}

TEST(the_samples_print_what_the_manual_shows)
{
    assert_string_equal(run_cleanly("mpiexec -n 4 python samples/python/pi.py"),
                        "pi is 3.14159265, from 4 ranks\n");
    assert_finding(run("mpiexec -n 2 python samples/python/ring.py"), "deadlock",
                   "PE 1 at ring.py:13 in shift(): waits in MPI_Mprobe for a message from rank 0");
}

TEST(the_sample_for_shmem4py_counts_every_roll)
{
    if (run("python -c 'import shmem4py'").status)
        skip();
    assert_contains(run_cleanly("oshrun -np 4 python samples/python/histogram.py"), "2400 rolls");
    assert_contains(run_cleanly("oshrun -np 2 --check python samples/python/histogram.py"),
                    "1200 rolls");
}

TEST(a_forked_child_that_waits_for_a_message_is_refused)
{
    struct result result = run_code("", "import os\nif os.fork(): print(os.wait()[1] >> 8)\n"
                                        "else: w.recv()");
    assert_string_equal(result.out, "2\n2\n");
    assert_contains(result.err, "a child that PE 1 has forked waits in MPI_Mprobe");
}

TEST(checking_passes_threads_windows_files_and_unfreed_objects)
{
    run_cleanly("mpiexec -n 3 --check python -B " PROGRAMS "valid.py \"$SCRATCH/file\"");
}

TEST(checking_finds_mistakes_at_their_lines)
{
    assert_finding(run_code("--check", "w.send(0, 1 - w.rank)\nw.recv()"), "deadlock",
                   "PE 1 at <string>:2 in <module>: waits in MPI_Send");
    assert_finding(run_code("--check",
                            "from array import array\n"
                            "w.Sendrecv(array(\"d\", [0]), w.rank, 0, array(\"l\", [0]))"),
                   "type-mismatch", "sent as MPI_DOUBLE is received as MPI_LONG");
    assert_finding(run_code("", "if w.rank: w.barrier()\nelse: w.bcast(0)"), "collective-mismatch",
                   "PE 0 at <string>:3");
    assert_finding(run_code("--check", "import numpy; a = numpy.zeros(9)\n"
                                       "r = w.Irecv(a)\nw.Send(a, 1 - w.rank)\nr.Wait()"),
                   "race", "MPI_Wait between lines 3 and 4");
}

TEST(a_rank_that_fails_ends_the_job)
{
    struct result result = run_code("", "w.send(0, 7) if w.rank else w.barrier()");
    assert_status(result, 1);
    assert_contains(result.err, "the destination is rank 7, but MPI_COMM_WORLD has 2 ranks\n");
    assert_lacks(result.err, "shmemu:");
    result = run_code("", "exit(3) if w.rank else w.barrier()");
    assert_status(result, 3);
    assert_string_equal(result.err, "");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(mpi4py_runs_as_it_is),
        CASE(a_rank_may_do_what_a_process_may),
        CASE(pytest_runs_by_its_first_line),
        CASE(the_modes_find_nothing_in_a_valid_script),
        CASE(exploring_finds_an_order_that_fails),
        CASE(a_wrapper_may_activate_the_environment),
        CASE(the_samples_print_what_the_manual_shows),
        CASE(the_sample_for_shmem4py_counts_every_roll),
        CASE(a_forked_child_that_waits_for_a_message_is_refused),
        CASE(checking_passes_threads_windows_files_and_unfreed_objects),
        CASE(checking_finds_mistakes_at_their_lines),
        CASE(a_rank_that_fails_ends_the_job),
    };
    return RUN_CASES(cases);
}
