#include "tests/support/harness.h"
#include "tests/support/marks.h"

#define SOURCE "tests/check/programs/buffers.c"

struct mistake {
    const char *scenario, *kind, *headline, *detail;
    bool is_in_helper; /* so that its line has no mark */
};

static const char *const compilers[] = {"oshcc -O0", "oshcc -O2", "SHMEMU_CC=clang oshcc -O2"};

static void expect(const char *compiler, const struct mistake *mistakes, size_t count)
{
    const char *program = build(compiler, SOURCE);
    for (const struct mistake *mistake = mistakes; mistake < mistakes + count; mistake++) {
        struct result result = run("oshrun --check -np 2 %s %s", program, mistake->scenario);
        if (!*result.err)
            fail_msg("%s went unnoticed with %s", mistake->scenario, compiler);
        assert_contains(result.err, mistake->kind);
        assert_status(result, *mistake->kind == 'w' ? 0 : 70);
        assert_contains(result.err, mistake->headline);
        assert_contains(result.err, mistake->detail);
        assert_contains(result.err, "help: ");
        if (!mistake->is_in_helper)
            assert_contains(result.err, marked("at ", SOURCE, mistake->scenario, " in "));
        run_cleanly("oshrun --check -np 2 %s %s cured", program, mistake->scenario);
    }
}

static void expect_of_all(const struct mistake *mistakes, size_t count)
{
    for (size_t index = 0; index < COUNT_OF(compilers); index++)
        expect(compilers[index], mistakes, count);
}

#define OVERRUN "error[out-of-bounds]"

TEST(a_buffer_lies_within_its_variable_or_block)
{
    static const struct mistake mistakes[] = {
        {"stack", OVERRUN, "receive buffer of MPI_Sendrecv runs past the end of row",
         "needs 44 bytes from there, and there is room for 40", false},
        {"short_message", "warning[out-of-bounds]", "end of both", "message of 8 bytes fits",
         false},
        {"growing_message", OVERRUN, "end of pair", "has 12 bytes, of which 8 fit", false},
        {"outer_frame", OVERRUN, "end of small", "a local variable of outer_frame()", true},
        {"global", OVERRUN, "end of table", "6 of MPI_INT", false},
        {"block", OVERRUN, "end of its heap block", "byte 8 of a block of 20 bytes", false},
        {"shrunk", OVERRUN, "end of its heap block", "room for 99", true},
        {"alloc_mem", OVERRUN, "memory of MPI_Win_create", "needs 41 bytes", false},
        {"symmetric", OVERRUN, "end of its heap block", "a block of 12 bytes", false},
        {"column", OVERRUN, "end of grid", "needs 104 bytes from there, and there is room for 88",
         false},
        {"uneven", OVERRUN, "end of all", "4 of MPI_INT", false},
        {"origin", OVERRUN, "origin buffer of MPI_Get", "got, a local", false},
        {"packed", OVERRUN, "output buffer of MPI_Pack", "needs 12 bytes", false},
        {"get_stack", OVERRUN, "destination of shmem_long_get runs past the end of got",
         "units of 8 bytes", false},
        {"get_strided", OVERRUN, "destination of shmem_long_iget", "needs 40 bytes", false},
    };
    expect_of_all(mistakes, COUNT_OF(mistakes));
}

TEST(unusual_memory_has_bounds_too)
{
    static const struct mistake mistakes[] = {
        {"varying", OVERRUN, "end of grid", "needs 328 bytes from there, and there is room for 320",
         false},
        {"varying_type", "error[type-mismatch]", "list[0] is long", "use MPI_LONG", false},
        {"per_thread", OVERRUN, "end of own", "thread-local", false},
        {"of_library", OVERRUN, "end of in6addr_loopback", "room for 16", false},
        {"no_memory", OVERRUN, "address with no memory", "0x40", false},
        {"freed_first", "warning[use-after-free]", "before MPI_Win_free", "exposed here", false},
    };
    expect("oshcc -O0", mistakes, COUNT_OF(mistakes));
    expect("SHMEMU_CC=clang oshcc -O2", mistakes + 2, 1);
}

TEST(a_block_is_named_by_the_line_that_allocated_it)
{
    static const char *const builds[] = {"oshcc -O2", "oshcc --check -O2"};
    for (size_t index = 0; index < COUNT_OF(builds); index++)
        assert_finding(run("oshrun --check -np 2 %s block", build(builds[index], SOURCE)),
                       "out-of-bounds", marked("allocated at ", SOURCE, "allocation", "\n"));
}

TEST(a_datatype_suits_its_memory)
{
    static const struct mistake mistakes[] = {
        {"as_float", "error[type-mismatch]", "sums[0] is double", "use MPI_DOUBLE", false},
        {"as_int", "error[type-mismatch]", "flags[0] is bool", "use MPI_C_BOOL", false},
        {"ampersand", "error[type-mismatch]", "holds a pointer", "pass data, not &data", false},
        {"member", "error[type-mismatch]", "particles[0].mass is double", "has MPI_LONG", false},
        {"no_pool", "error[type-mismatch]", "wide[0] is long", "use MPI_LONG", true},
        {"sign", "warning[type-mismatch]", "table[0] is int", "use MPI_INT", false},
        {"pointee", "warning[type-mismatch]", "holds double", "the pointer data", false},
        {"entries", "error[mpi-error]", "datatype's entries overlap", "written twice", false},
        {"blocks", "warning[mpi-error]", "ranks' blocks overlap", "written twice", false},
    };
    expect_of_all(mistakes, COUNT_OF(mistakes));
}

TEST(a_rebuilt_program_stays_within_its_symmetric_blocks)
{
    static const struct mistake mistakes[] = {
        {"store", OVERRUN, "a store is past the end", "index 100, but the block holds 100", false},
        {"load_before", OVERRUN, "a load is before the start", "index -1,", false},
        {"load_remote", OVERRUN, "a load is past the end", "index 3,", false},
        {"fill", OVERRUN, "memset runs past the end", "byte 10 is the first", false},
        {"load_freed", "error[use-after-free]", "a load uses", "freed at buffers.c:", false},
    };
    expect("oshcc --check -O2", mistakes, COUNT_OF(mistakes));
}

TEST(what_only_looks_wrong_passes)
{
    for (size_t index = 0; index < COUNT_OF(compilers); index++)
        run_cleanly("oshrun --check -np 2 %s legal", build(compilers[index], SOURCE));
    run_cleanly("oshrun --check -np 2 %s legal", build("oshcc --check -O2", SOURCE));
    run_cleanly("oshrun --check -np 2 %s legal", build("oshcc -fstack-protector-strong", SOURCE));
}

TEST(cxx_objects_are_understood)
{
    const char *program = build("oshc++ -O2", "tests/check/programs/objects.cpp");
    run_cleanly("oshrun --check -np 2 %s", program);
    assert_finding(run("oshrun --check -np 2 %s short", program), "out-of-bounds",
                   "a block of 80 bytes");
    assert_finding(run("oshrun --check -np 2 %s whole vector", program), "type-mismatch",
                   "holds a pointer");
}

TEST(the_sanitizer_sees_copies_of_one_word)
{
    static const char *const scenarios[] = {"put",    "strided", "send", "receive",
                                            "gather", "reduce",  "pack"};
    const char *program =
        build("oshcc -O1 -fsanitize=address", "tests/check/programs/small_copies.c");
    for (size_t index = 0; index < COUNT_OF(scenarios); index++) {
        struct result result = run("oshrun -np 2 %s %s", program, scenarios[index]);
        assert_contains(result.err, "heap-buffer-overflow");
        assert_contains(result.err, "small_copies.c:");
        run_cleanly("oshrun -np 2 %s %s cured", program, scenarios[index]);
    }
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_buffer_lies_within_its_variable_or_block),
        CASE(unusual_memory_has_bounds_too),
        CASE(a_block_is_named_by_the_line_that_allocated_it),
        CASE(a_datatype_suits_its_memory),
        CASE(a_rebuilt_program_stays_within_its_symmetric_blocks),
        CASE(what_only_looks_wrong_passes),
        CASE(cxx_objects_are_understood),
        CASE(the_sanitizer_sees_copies_of_one_word),
    };
    return RUN_CASES(cases);
}
