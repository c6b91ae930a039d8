/* MPI through the real wrappers and launcher. */
#include "tests/support/harness.h"

static const char *scenarios(void)
{
    return build("mpicc -O2", "tests/mpi/programs/scenarios.c");
}

TEST(ops_and_profilers_run_in_their_own_copy)
{
    assert_string_equal(run_cleanly("mpiexec -n 5 %s reduce | sort -u", scenarios()),
                        "sum 10, foreign calls 0, barriers 1\n");
}

TEST(an_op_makes_no_false_race_on_symmetric_buffers)
{
    run_cleanly("mpiexec --check -n 5 %s reduce",
                build("mpicc --check", "tests/mpi/programs/scenarios.c"));
}

TEST(either_api_may_start_first_and_messages_order_puts)
{
    assert_string_equal(run_cleanly("mpiexec --check -n 2 %s shmem_first", scenarios()),
                        "in order\nin order\n");
    assert_string_equal(run_cleanly("oshrun -np 2 %s mpi_first", scenarios()),
                        "in order\nin order\n");
}

TEST(an_error_shows_its_line)
{
    assert_finding(run("mpirun -np 2 %s bad_rank", scenarios()), "bad-pe",
                   "MPI_Send(&own_rank, 1, MPI_INT, -9");
}

TEST(exactly_what_is_declared_is_exported)
{
    assert_string_equal(
        run_cleanly(
            "cc -E -P include/mpi.h | grep -v typedef | grep -oE 'P?MPI_\\w+ \\(' | "
            "tr -d ' (' | sort >$SCRATCH/declared && grep -c '^PMPI_Send$' $SCRATCH/declared && "
            "nm -D --defined-only $BUILD/lib/libshmemu.so | grep -oE '\\bP?MPI_\\w+' | "
            "grep -vE '_f(08)?ts$' | sort | diff - $SCRATCH/declared"),
        "1\n");
}

TEST(the_header_is_clean_in_old_c_and_in_cpp)
{
    run_cleanly("cc -std=c99 -pedantic -Wall -Wextra -Werror -fsyntax-only -x c include/mpi.h");
    run_cleanly(
        "c++ -std=c++11 -pedantic -Wall -Wextra -Werror -fsyntax-only -x c++ include/mpi.h");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(ops_and_profilers_run_in_their_own_copy),
        CASE(an_op_makes_no_false_race_on_symmetric_buffers),
        CASE(either_api_may_start_first_and_messages_order_puts),
        CASE(an_error_shows_its_line),
        CASE(exactly_what_is_declared_is_exported),
        CASE(the_header_is_clean_in_old_c_and_in_cpp),
    };
    return RUN_CASES(cases);
}
