#include "tests/support/harness.h"
#include "tests/support/marks.h"

#include <signal.h>
#include <string.h>

static const char source[] = "tests/core/programs/bad_buffers.c";

/* The crash must be one finding, whose one site is rank 1's call. A NULL role is not looked for. */
static void assert_blamed(const char *options, const char *routine, const char *mark,
                          const char *role)
{
    static const char *const faults[] = {"short", "wild"};
    for (size_t index = 0; index < COUNT_OF(faults); index++) {
        struct result result = run("exec mpiexec -n 3 %s %s %s %s", options,
                                   build("mpicc -O2", source), routine, faults[index]);
        assert_status(result, 128 + SIGSEGV);
        assert_int_equal(occurrences(result.err, "error[crash]"), 1);
        const char *crash = strstr(result.err, "error[crash]");
        assert_contains(crash, marked("(SIGSEGV)\n  PE 1 at ", source, mark, " in "));
        assert_int_equal(occurrences(crash, "\n  PE"), 1);
        if (role)
            assert_contains(crash, case_text("the fault is in the %s of %s\n", role, routine));
    }
}

static void assert_call_blamed(const char *options, const char *routine, const char *role)
{
    assert_blamed(options, routine, routine, role);
}

TEST(a_message_blames_the_side_whose_buffer_it_is)
{
    assert_call_blamed("", "MPI_Irecv", "receive buffer");
    assert_call_blamed("--check", "MPI_Irecv", "receive buffer");
    assert_call_blamed("", "MPI_Isend", "send buffer");
    assert_call_blamed("", "MPI_Recv_init", "receive buffer");
}

TEST(a_collective_blames_the_member_whose_buffer_it_is)
{
    assert_call_blamed("", "MPI_Gather", "receive buffer");
    assert_call_blamed("", "MPI_Allreduce", "send buffer");
    assert_blamed("", "MPI_Ialltoallv", "v", "send buffer");
    assert_call_blamed("", "shmem_long_fcollect", "source");
    assert_call_blamed("", "shmem_long_sum_reduce", "source");
}

TEST(a_window_blames_the_call_that_exposed_the_memory)
{
    assert_call_blamed("", "MPI_Win_create", "memory");
    assert_call_blamed("", "MPI_Win_attach", "memory");
    assert_call_blamed("", "MPI_Get", NULL);
}

TEST(a_late_delivery_blames_the_call_that_issued_it)
{
    for (int seed = 1; seed <= 2; seed++)
        assert_call_blamed(case_text("--chaos=%d", seed), "shmem_long_get_nbi", "destination");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_message_blames_the_side_whose_buffer_it_is),
        CASE(a_collective_blames_the_member_whose_buffer_it_is),
        CASE(a_window_blames_the_call_that_exposed_the_memory),
        CASE(a_late_delivery_blames_the_call_that_issued_it),
    };
    return RUN_CASES(cases);
}
