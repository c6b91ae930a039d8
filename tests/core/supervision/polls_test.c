#include "tests/support/harness.h"
#include "tests/support/marks.h"

static const char source[] = "tests/core/programs/polls.c";

#define FIRST "for a message from rank 7 with tag 6 on MPI_COMM_WORLD\n"
#define SECOND "for a message from any rank with tag 8 on MPI_COMM_SELF\n"

TEST(a_timeout_shows_what_each_loop_of_tests_awaits)
{
    const char *const parts[] = {
        marked("PE 0 at ", source, "test", " in poll_once(): polls in MPI_Test " FIRST),
        marked("with tag 5 (MPI_Send at ", source, "near miss", ") differs only in its tag\n"),
        "polls in MPI_Testall " FIRST,
        "    and " SECOND,
        "polls in MPI_Testany " FIRST,
        "    or " SECOND,
        "polls in MPI_Testsome " SECOND,
        "for a message from rank 2 with tag 9 on MPI_COMM_WORLD\n",
        "for flags[0] (now 0) to be greater than 4\n",
        "    and polls in ",
        "polls in shmem_int_test_any for flags[0] (now 0) to equal 3, or for one of 1 more",
        "polls in shmem_test_lock for the lock lock, which PE 7 holds\n",
        "waits in MPI_Wait " FIRST,
        NULL,
    };
    static const char *const modes[] = {"", "--chaos=1"};
    for (size_t mode = 0; mode < COUNT_OF(modes); mode++) {
        struct result result =
            run_until_reported(case_text("mpiexec -n 8 --timeout $ALLOWED %s %s", modes[mode],
                                         build("mpicc -O2", source)),
                               parts);
        assert_status(result, 124);
        for (const char *const *part = parts; *part; part++)
            assert_contains(result.err, *part);
        assert_int_equal(occurrences(result.err, "\n  PE "), 8);
    }
}

/* The rank is there when the limit comes, and may be gone before the report is ready. */
TEST(a_pe_that_ends_during_the_report_has_one_state)
{
    for (int milliseconds = 95; milliseconds < 130; milliseconds += 4) {
        struct result result =
            run("mpiexec -n 1 --timeout 0.1 %s %d", build("mpicc -O2", source), milliseconds);
        assert_int_equal(occurrences(result.err, "\n  PE 0"), result.status == 124);
        assert_lacks(result.err, "PE 0 has already exited");
    }
}

/* The watchdog counts a sleep in its own ticks, which are longer on a busy machine. */
TEST(advice_to_an_mpi_program_speaks_of_mpi)
{
    struct result result = {.err = ""};
    for (int milliseconds = 2000; milliseconds <= 16000 && !*result.err; milliseconds *= 2)
        result = run("mpiexec -n 2 --chaos=1 %s %d", build("mpicc -O2", source), milliseconds);
    assert_contains(result.err, "help: wait with MPI_Wait or poll with MPI_Test");
    assert_lacks(result.err, "shmem_");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_timeout_shows_what_each_loop_of_tests_awaits),
        CASE(a_pe_that_ends_during_the_report_has_one_state),
        CASE(advice_to_an_mpi_program_speaks_of_mpi),
    };
    return RUN_CASES(cases);
}
