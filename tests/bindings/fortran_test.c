/* Whole Fortran programs, through mpifort and the launcher. Each checks its own results. */
#include "tests/support/harness.h"

#define PROGRAMS "tests/bindings/programs/"
/* Modules are written to the scratch folder. */
#define MPIFORT(flags) "mpifort -J\"$SCRATCH\" " flags

static void assert_portable_program(const char *program, int npes)
{
    static const char *const modes[] = {"", "--check", "--chaos=1"};
    for (size_t index = 0; index < COUNT_OF(modes); index++)
        assert_string_equal(
            run_cleanly("cd \"$SCRATCH\" && mpiexec %s -n %d %s", modes[index], npes, program),
            "ok\n");
}

TEST(array_sections_stand_for_their_elements)
{
    assert_portable_program(build(MPIFORT("-O1"), PROGRAMS "sections.F90"), 3);
}

TEST(the_include_file_serves_fixed_form)
{
    assert_portable_program(build("mpif77 -O2 -w --check", PROGRAMS "classic.f"), 3);
}

TEST(the_include_file_serves_free_form_and_the_standard)
{
    run_cleanly("printf \"include 'mpif.h'\\nend\\n\" >\"$SCRATCH/free.f90\"; "
                "mpif90 -std=f2008 -Wall -Werror -fsyntax-only \"$SCRATCH/free.f90\"");
}

TEST(both_modules_and_c_share_a_program)
{
    run_cleanly("mpicc -c " PROGRAMS "mixed.c -o \"$SCRATCH/mixed.o\"");
    assert_portable_program(build(MPIFORT("-O2 \"$SCRATCH/mixed.o\""), PROGRAMS "mixed.f90"), 2);
}

TEST(every_form_reads_and_writes_files)
{
    assert_portable_program(build(MPIFORT("-w -DFORM=77"), PROGRAMS "files.F90"), 3);
    assert_portable_program(build(MPIFORT("-DFORM=90"), PROGRAMS "files.F90"), 3);
    assert_portable_program(build(MPIFORT("--check -DFORM=2008"), PROGRAMS "files.F90"), 3);
}

TEST(a_file_routine_never_fails_unnoticed)
{
    struct result result = run("mpiexec -n 1 %s", build(MPIFORT(""), PROGRAMS "lost_data.f90"));
    assert_status(result, 0);
    assert_contains(result.err, "MPI_File_set_view failed: the filetype is not committed");
    assert_contains(result.err, "MPI_File_write_all failed: cannot write to '/dev/full'");
    assert_contains(result.err, "MPI_File_write_at failed: the offset is negative");
    assert_contains(result.err, "MPI_File_read failed: '/dev/full' is open with MPI_MODE_WRONLY");
    assert_contains(result.err, "MPI_File_write failed: '/dev/null' is open with MPI_MODE_RDONLY");
}

TEST(a_file_error_that_is_tested_gets_no_warning)
{
    struct result result = run("mpiexec -n 1 %s", build(MPIFORT(""), PROGRAMS "seen_errors.f90"));
    assert_status(result, 0);
    assert_lacks(result.err, "MPI_File_write failed");
    assert_contains(result.err, "MPI_File_write_all failed");
    assert_contains(result.err, "MPI_File_write_shared failed");
}

TEST(sections_need_no_world_and_fail_to_their_own_handler)
{
    assert_portable_program(build(MPIFORT(""), PROGRAMS "session.f90"), 2);
}

static struct result make_mistake(const char *name)
{
    return run("mpiexec --check -n 2 %s %s",
               build(MPIFORT("-O2 -w --check"), PROGRAMS "mistakes.f90"), name);
}

TEST(old_habits_raise_no_alarm)
{
    assert_clean(make_mistake("habits"));
}

TEST(a_finding_shows_where_its_statement_begins)
{
    assert_finding(make_mistake("rank"), "bad-pe",
                   "mistakes.f90:44 in mistakes()\n     44 | call MPI_Send(few");
    assert_contains(make_mistake("crash").err, "#0 mistakes.f90:59 in mistakes()");
}

TEST(findings_write_variables_as_fortran_does)
{
    struct result result = make_mistake("type");
    assert_finding(result, "type-mismatch", "field(3,3) is real(kind=8)");
    assert_contains(result.err, "use MPI_DOUBLE_PRECISION there");
    assert_finding(make_mistake("common"), "out-of-bounds", "past the end of common /totals/");
    result = make_mistake("race");
    assert_finding(result, "race", "particles(2)%x(2)");
    assert_lacks(result.err, "main()");
}

TEST(a_count_must_fit_its_section)
{
    assert_finding(make_mistake("section"), "bad-argument", "of an array section that has 8");
}

static struct result run_case(const char *program, int npes, const char *name)
{
    return run("mpiexec -n %d %s %s", npes, program, name);
}

TEST(the_compilers_copy_of_a_section_is_explained)
{
    const char *program = build(MPIFORT("-O2 -w --check"), PROGRAMS "copied.f90");
    assert_finding(run("mpiexec --check -n 1 %s component", program), "race",
                   "the compiler passes a copy");
    assert_finding(run("mpiexec --check -n 1 %s small", program), "bad-argument", "gone too soon");
    assert_string_equal(run_cleanly("mpiexec --check -n 1 %s right", program), "ok\n");
}

TEST(a_copy_that_is_still_needed_is_found_by_default)
{
    const char *program = build(MPIFORT("-O2 -w"), PROGRAMS "copied.f90");
    assert_string_equal(run_cleanly("mpiexec -n 1 %s right", program), "ok\n");
    assert_clean(run_case(program, 2, "unused"));
    static const char *const cases[][2] = {
        {"receive", "MPI_Irecv is a copy that is gone too soon\n  PE 0 at copied.f90:24"},
        {"caller", "copied.f90:27 in copied(): passes the section"},
        {"persistent", "the buffer of MPI_Send_init is a copy"},
        {"get", "the buffer of MPI_Get is a copy"},
        {"large", "the buffer of MPI_Isend is a copy"},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++)
        assert_finding(run_case(program, 1, cases[index][0]), "bad-argument", cases[index][1]);
    struct result result = run_case(program, 1, "small");
    assert_status(result, 0);
    assert_contains(result.err, "warning[bad-argument]: the buffer of MPI_Isend is a copy");
}

TEST(a_stop_code_is_the_status)
{
    struct result result = make_mistake("stop");
    assert_status(result, 3);
    assert_contains(result.err, "STOP 3");
}

#define PROMOTING(flags) MPIFORT("-w -fdefault-real-8 " flags " " PROGRAMS "promoted_data.f90")

static void assert_promoted_reals_are_found(const char *program)
{
    static const char *const cases[][2] = {
        {"sum", "the recvbuf of MPI_Allreduce holds real(kind=8), but is passed as MPI_REAL\n"
                "  PEs 0-1 at promoted.F90:29"},
        {"module", "that is field, in a file that is compiled with -fdefault-real-8"},
        {"renamed", "that is renamed,"},
        {"inherited", "that is cells%mass,"},
        {"class", "that is one%values,"},
        {"double", "holds real(kind=16), but is passed as MPI_DOUBLE_PRECISION"},
    };
    assert_string_equal(run_cleanly("mpiexec -n 2 %s right", program), "ok\n");
    for (size_t index = 0; index < COUNT_OF(cases); index++)
        assert_finding(run_case(program, 2, cases[index][0]), "type-mismatch", cases[index][1]);
}

TEST(promoted_reals_must_suit_their_datatype)
{
    assert_promoted_reals_are_found(build(PROMOTING("-DFORM=77 -g0"), PROGRAMS "promoted.F90"));
    const char *program = build(PROMOTING("-DFORM=2008 -O2 -flto"), PROGRAMS "promoted.F90");
    assert_promoted_reals_are_found(program);
    assert_finding(run_case(program, 2, "keyword"), "type-mismatch", "that is x,");
}

TEST(a_call_that_two_statements_share_is_not_misjudged)
{
    const char *program = build(MPIFORT("-w -Os -fdefault-real-8 -fcrossjumping -ftree-tail-merge"),
                                PROGRAMS "merged.f90");
    assert_clean(run_case(program, 1, ""));
    assert_finding(run_case(program, 1, "wrong"), "type-mismatch", "that is wide,");
}

TEST(the_flags_may_come_before_the_sources)
{
    run_cleanly("eval $(mpifort -show) -w " PROGRAMS "copied.f90 -o '\"$SCRATCH/shown\"'");
    assert_finding(run("mpiexec -n 1 \"$SCRATCH/shown\" receive"), "bad-argument", "gone too soon");
}

TEST(wide_integers_must_not_be_written_or_be_arrays)
{
    const char *program =
        build("mpif77 -w -fdefault-integer-8 -freal-8-real-16", PROGRAMS "wide.f");
    static const char *const cases[][2] = {
        {"size", "the size of MPI_Comm_size must be of kind 4, but n is integer(kind=8)"},
        {"counts", "the recvcounts of MPI_Allgatherv must be of kind 4"},
        {"data", "holds integer(kind=8), but is passed as MPI_INTEGER"},
        {"time", "MPI_Wtime returns real(kind=8), but -freal-8-real-16 changes its type"},
    };
    assert_string_equal(run_cleanly("mpiexec -n 2 %s right", program), "ok\n");
    for (size_t index = 0; index < COUNT_OF(cases); index++)
        assert_finding(run_case(program, 2, cases[index][0]), "type-mismatch", cases[index][1]);
}

TEST(kinds_that_cannot_be_told_get_a_warning)
{
    struct result result = run("cp " PROGRAMS "wide.f \"$SCRATCH\" && cd \"$SCRATCH\" && "
                               "mpif77 -w -fdefault-integer-8 wide.f -o moved && rm wide.f && "
                               "mpiexec -n 2 ./moved");
    assert_status(result, 0);
    assert_contains(result.err, "the ierror of MPI_Init may be too wide");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(array_sections_stand_for_their_elements),
        CASE(the_include_file_serves_fixed_form),
        CASE(the_include_file_serves_free_form_and_the_standard),
        CASE(both_modules_and_c_share_a_program),
        CASE(every_form_reads_and_writes_files),
        CASE(a_file_routine_never_fails_unnoticed),
        CASE(a_file_error_that_is_tested_gets_no_warning),
        CASE(sections_need_no_world_and_fail_to_their_own_handler),
        CASE(old_habits_raise_no_alarm),
        CASE(a_finding_shows_where_its_statement_begins),
        CASE(findings_write_variables_as_fortran_does),
        CASE(a_count_must_fit_its_section),
        CASE(the_compilers_copy_of_a_section_is_explained),
        CASE(a_copy_that_is_still_needed_is_found_by_default),
        CASE(a_stop_code_is_the_status),
        CASE(promoted_reals_must_suit_their_datatype),
        CASE(a_call_that_two_statements_share_is_not_misjudged),
        CASE(the_flags_may_come_before_the_sources),
        CASE(wide_integers_must_not_be_written_or_be_arrays),
        CASE(kinds_that_cannot_be_told_get_a_warning),
    };
    return RUN_CASES(cases);
}
