/* Races on MPI's buffers and windows, each beside its cure. */
#include "tests/support/harness.h"
#include "tests/support/marks.h"

#define BUFFERS "tests/check/race/programs/buffers.c"

static const struct scenario {
    const char *name, *kind, *object, *cure;
} scenarios[] = {
    {"send_reused", "race", "mine[3]", "needs MPI_Wait between lines"},
    {"packed_early", "race", "with MPI_Pack on numbers[0]", "needs MPI_Wait"},
    {"reduced_early", "race", "with MPI_Reduce_local on numbers[0]", "needs MPI_Wait"},
    {"persistent", "race", "numbers[0]", "needs MPI_Wait"},
    {"gap_in_datatype", "race", "text[4]", "needs MPI_Wait"},
    {"open_boundary", "race", "on halos[", "needs MPI_Wait"},
    {"reduction", "race", "numbers[2]", "needs MPI_Wait"},
    {"freed_buffer", "race", "MPI_Free_mem", "needs MPI_Wait"},
#ifdef __x86_64__
    {"returned_receive", "race", "start_receive(), which has returned", "needs MPI_Wait before"},
    {"returned_put", "race", "put_from_stack(), which has returned", "needs MPI_Win_flush_local"},
    {"returned_window", "use-after-free", "expose_local(), which has", "until MPI_Win_free"},
    {"window_freed_late", "use-after-free", "MPI_Win_free is given", "until MPI_Win_free"},
#endif
    {"callers", "race", "on numbers[", "needs MPI_Wait"},
    {"thread", "race", "MPI_Bcast", "these two threads"},
    {"fence", "race", "element 3 (byte 12) of the window from buffers.c", "MPI_Win_fence"},
    {"shared_locks", "race", "in the memory of PE 0", "exclusive lock"},
    {"request_put", "race", "MPI_Rput races with a load", "needs MPI_Win_flush of that rank"},
    {"exposure", "race", "element 1", "needs MPI_Win_wait before line"},
    {"false_nostore", "mpi-error", "a store has written byte 20", "leave MPI_MODE_NOSTORE out"},
    {"operations", "race", "MPI_Accumulate", "use one operation"},
    {"types", "race", "MPI_Accumulate", "use one type"},
    {"fetched_flag", "race", "element 2", "needs MPI_Win_flush"},
    {"polled_flag", "race", "element 2", "needs MPI_Win_flush"},
    {"counted_flag", "race", "MPI_Accumulate", "use one operation"},
    {"early_flag", "race", "element 0", "help: "},
    {"shared_window", "race", "in shared memory", "MPI_Win_fence"},
    {"freed_window", "use-after-free", "element 5", "after MPI_Win_free"},
};

static void assert_cures_work(const char *program, const char *options)
{
    for (size_t index = 0; index < COUNT_OF(scenarios); index++) {
        const char *name = scenarios[index].name;
        struct result result = run("mpiexec -n 2 --check %s %s %s mended", options, program, name);
        if (result.status)
            fail_msg("%s ends with %d:\n%s", name, result.status, result.err);
    }
}

TEST(each_race_names_its_variable_and_its_cure)
{
    const char *program = build("mpicc --check -O1", BUFFERS);
    for (size_t index = 0; index < COUNT_OF(scenarios); index++) {
        const struct scenario *scenario = &scenarios[index];
        struct result result = run("mpiexec -n 2 --check %s %s", program, scenario->name);
        if (occurrences(result.err, "error[") != 1)
            fail_msg("%s should have one finding:\n%s", scenario->name, result.err);
        assert_finding(result, scenario->kind, scenario->object);
        assert_contains(result.err, scenario->cure);
    }
    assert_cures_work(program, "");
    assert_cures_work(program, "--chaos=1");
}

TEST(a_race_says_where_its_functions_were_called)
{
    struct result result = run("mpiexec -n 2 --check %s callers", build("mpicc --check", BUFFERS));
    assert_contains(result.err, marked("called from ", BUFFERS, "later_caller", " in callers()"));
#ifdef __x86_64__
    assert_contains(result.err, marked("called from ", BUFFERS, "earlier_caller", " in callers()"));
#endif
}

TEST(unseen_loads_and_stores_raise_no_alarm)
{
    assert_cures_work(build("mpicc -O1", BUFFERS), "");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(each_race_names_its_variable_and_its_cure),
        CASE(a_race_says_where_its_functions_were_called),
        CASE(unseen_loads_and_stores_raise_no_alarm),
    };
    return RUN_CASES(cases);
}
