#include "core/symbols/symbols.h"

#include "core/findings/finding_stream.h"
#include "tests/support/harness.h"
#include "tests/support/marks.h"

#include <stdlib.h>

static const char source[] = "tests/core/programs/addresses.c";

static const char *report_of(const char *compiler, const char *name)
{
    struct result result = run("oshrun -np 2 %s %s", build(compiler, source), name);
    assert_status(result, 70);
    return result.err;
}

TEST(a_bad_address_is_said_to_be_what_it_is)
{
    const char *const expected[][2] = {
        {"stack", "is on the PE's stack"},
        {"other-stack", "is on PE 0's stack"},
        {"pointer", "pass block, not &block"},
        {"malloc", "malloc"},
        {"thread-local", "thread-local"},
        {"constant", "is constants[1], in read-only data"},
        {"literal", "read-only data, such as a string literal"},
        {"library", "of the shared library libc.so.6"},
        {"null", "null pointer"},
        {"wild", "not in any memory"},
        {"other-global", "in PE 0's memory: a result of shmem_ptr"},
        {"other-block", "byte 40 of a block of 80 bytes"},
    };
    for (size_t index = 0; index < COUNT_OF(expected); index++)
        assert_contains(report_of("oshcc -O2", expected[index][0]), expected[index][1]);
    assert_contains(report_of("oshcc -O2", "other-block"),
                    marked("allocated at ", source, "block", "\n"));
}

TEST(lines_and_variables_are_named_whatever_the_compiler)
{
    const char *const compilers[] = {"oshcc -O2", "oshcc -O0 -gdwarf-4",
                                     "env SHMEMU_CC=clang oshcc -O0",
                                     "env SHMEMU_CC=clang oshcc -O2"};
    for (size_t index = 0; index < COUNT_OF(compilers); index++) {
        const char *report = report_of(compilers[index], "stack");
        assert_contains(report, marked("PE 1 at ", source, "store", " in store()\n"));
        assert_contains(report, marked("called from ", source, "inlined", " in main()\n"));
        assert_contains(report, marked("local, a local variable of main() (48 bytes, declared at ",
                                       source, "local", ")"));
        assert_contains(
            report_of(compilers[index], "other-global"),
            marked("grid[2][3].position[1], in a global variable (640 bytes, declared at ", source,
                   "grid", ")"));
    }
}

TEST(without_debug_information_there_is_a_function_and_an_offset)
{
    const char *report = report_of("oshcc -g0", "other-global");
    assert_contains(report, " in main()+0x");
    assert_contains(report, "grid, byte 432");
    assert_contains(report, "compile with -g");
    assert_contains(report_of("oshcc -s", "stack"), "+0x");
}

TEST(a_line_in_each_pes_copy_of_a_library_is_one_entry)
{
    const char library[] = "samples/bugs/not-symmetric.c";
    run_cleanly(
        "oshcc -shared -Dmain=exchange %s -o \"$SCRATCH/lib caf\xc3\xa9.so\" && cd $SCRATCH && "
        "echo 'int exchange(void); int main(void) { return exchange(); }' > caller.c && "
        "oshcc caller.c \"$PWD/lib caf\xc3\xa9.so\" -o caller",
        library);
    struct result result = run("oshrun -np 4 $SCRATCH/caller");
    assert_finding(result, "not-symmetric",
                   marked("PEs 0-3 at ", library, "reported", " in exchange()\n"));
    assert_contains(result.err, "edge, a local variable of exchange()");
}

TEST(cxx_names_are_demangled)
{
    const char names[] = "tests/core/programs/names.cpp";
    assert_finding(run("oshrun -np 2 %s", build("oshc++", names)), "bad-pe",
                   marked("PEs 0-1 at ", names, "exchange", " in solver::Halo<int>::exchange()\n"));
}

TEST(a_source_line_is_shown_as_clean_text)
{
    const char *path = case_text("%s/caf\xc3\xa9 one.c", scratch_folder());
    run_cleanly("printf '\\t caf\\303\\251(1,\\t2); \\r\\n/* caf\\351 \\033[2J */' > '%s'", path);
    const char *const expected[] = {"caf\xc3\xa9(1, 2);", "/* caf\xc3\xa9  [2J */"};
    for (int line = 1; line <= 2; line++) {
        char *text =
            location_source_text(&(struct location){.path = path, .file = "one.c", .line = line});
        assert_string_equal(text, expected[line - 1]);
        free(text);
    }
    assert_null(location_source_text(&(struct location){.path = path, .file = "one.c", .line = 3}));
    assert_null(location_source_text(
        &(struct location){.path = "/no/such.c", .file = "such.c", .line = 1}));
}

TEST(every_element_of_an_array_is_named_by_its_subscripts)
{
    static short cube[3][7][5];
    uint64_t seed = 1;
    for (int round = 0; round < 50; round++) {
        size_t plane = random_below(&seed, 3), row = random_below(&seed, 7);
        size_t column = random_below(&seed, 5);
        struct text_stream stream;
        symbols_print_object(text_begin(&stream), &cube[plane][row][column]);
        char *text = text_end(&stream);
        assert_string_equal(text, case_text("cube[%zu][%zu][%zu]", plane, row, column));
        free(text);
    }
    assert_int_equal(symbols_variable_of(cube, &(size_t){0})->element_size, sizeof(short));
}

TEST(a_job_without_findings_does_not_load_libdw)
{
    struct result result = run("LD_DEBUG=files %s", build("oshcc -O2", source));
    assert_status(result, 0);
    assert_contains(result.err, "libshmemu");
    assert_lacks(result.err, "libdw");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_bad_address_is_said_to_be_what_it_is),
        CASE(lines_and_variables_are_named_whatever_the_compiler),
        CASE(without_debug_information_there_is_a_function_and_an_offset),
        CASE(a_line_in_each_pes_copy_of_a_library_is_one_entry),
        CASE(cxx_names_are_demangled),
        CASE(a_source_line_is_shown_as_clean_text),
        CASE(every_element_of_an_array_is_named_by_its_subscripts),
        CASE(a_job_without_findings_does_not_load_libdw),
    };
    return RUN_CASES(cases);
}
