#include "tests/support/harness.h"
#include "tests/support/marks.h"

#define SOURCE "tests/check/programs/unwritten.c"

static void assert_found_unless_set(const char *compiler, const char *scenario, const char *part)
{
    const char *program = build(compiler, SOURCE);
    assert_finding(run("oshrun -np 2 --check %s %s", program, scenario), "unwritten-memory", part);
    assert_clean(run("oshrun -np 2 --check %s %s set", program, scenario));
}

static const char *second_element(void)
{
    return marked("uses the block from ", SOURCE, "allocated", ", byte 8");
}

TEST(the_librarys_uses_are_found)
{
    static const char *const scenarios[] = {"atomic", "signal", "wait", "reduction"};
    for (size_t index = 0; index < COUNT_OF(scenarios); index++)
        assert_found_unless_set("oshcc", scenarios[index], second_element());
    assert_found_unless_set("oshcc", "long_array", ", byte 7992");
    assert_found_unless_set("oshcc", "window_reduction", "MPI_Allreduce uses byte 0");
    assert_found_unless_set("oshcc", "accumulate",
                            "MPI_Accumulate uses byte 0 of the window from unwritten.c:");
}

TEST(a_rebuilt_programs_loads_are_found)
{
    assert_found_unless_set("oshcc --check -O2", "load", second_element());
    assert_found_unless_set("oshcc --check -O0", "increment", second_element());
    assert_found_unless_set("oshcc --check -O0", "real_sum", second_element());
    assert_contains(run("oshrun -np 2 --check %s index", build("oshcc --check -O0", SOURCE)).err,
                    "error[unwritten-memory]");
    assert_found_unless_set("oshcc --check -O2", "window_load", "a load uses byte 0 of the window");
}

TEST(copying_and_overwriting_are_legal)
{
    static const char *const compilers[] = {"oshcc --check -O0", "oshcc --check -O2",
                                            "SHMEMU_CC=clang oshcc --check -O2"};
    for (size_t index = 0; index < COUNT_OF(compilers); index++)
        assert_clean(run("oshrun -np 2 --check %s copy", build(compilers[index], SOURCE)));
    assert_clean(run("oshrun -np 2 --check --repeat 10 %s copy", build("oshcc", SOURCE)));
}

TEST(fresh_blocks_are_filled_and_a_huge_one_takes_no_memory)
{
    const char *program = build("oshcc", SOURCE);
    assert_string_equal(run_cleanly("oshrun -np 1 --check %s fresh", program), "1 0 0\n");
    assert_string_equal(run_cleanly("oshrun -np 1 --chaos=1 %s fresh", program), "1 0 0\n");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(the_librarys_uses_are_found),
        CASE(a_rebuilt_programs_loads_are_found),
        CASE(copying_and_overwriting_are_legal),
        CASE(fresh_blocks_are_filled_and_a_huge_one_takes_no_memory),
    };
    return RUN_CASES(cases);
}
