/* The generator, on a copy of the list of routines and of mpi.h. */
#include "tests/support/harness.h"

/* Adds a chapter, and then runs commands in which `generate` is the generator. */
static struct result with_chapter(const char *chapter, const char *commands)
{
    return run("set -e; root=$PWD; work=$(mktemp -d -p \"$SCRATCH\"); "
               "cp -r --parents mpi/routines include/mpi.h \"$work\"; cd \"$work\"; "
               "generate() { python3 -B \"$root/tools/routines/generate.py\" \"$@\"; }; "
               "printf '%s' >mpi/routines/50_new.list; %s",
               chapter, commands);
}

#define NEW_ROUTINE "== New\\nMPI_Peek(buffer buf, count, datatype,\\n    out request)\\n"

TEST(the_build_fails_while_the_header_disagrees)
{
    struct result result = with_chapter(NEW_ROUTINE, "generate c out");
    assert_status(result, 1);
    assert_contains(result.err, "run make headers");
    assert_status(
        with_chapter("", "sed -i 's/MPI_Send, (const /MPI_Send, (/' include/mpi.h; generate c out"),
        1);
}

TEST(a_listed_routine_gets_every_form)
{
    struct result result = with_chapter(
        NEW_ROUTINE, "generate header; generate fortran out; grep MPI_Peek include/mpi.h; "
                     "grep -oE '\\bmpi_peek\\w+' out/fortran_forms.c | LC_ALL=C sort");
    assert_clean(result);
    assert_contains(result.out, "(MPI_Peek, (const void *buf, int count, MPI_Datatype datatype,");
    assert_contains(result.out, "(MPI_Peek_c, (const void *buf, MPI_Count count,");
    assert_contains(result.out, "mpi_peek_\nmpi_peek_c_f08ts_\nmpi_peek_f08ts_\nmpi_peek_fts_\n");
}

TEST(a_mistake_in_the_list_is_named_with_its_line)
{
    static const char *const mistakes[][2] = {
        {"\\nMPI_Peek(cuont)", "50_new.list:2: tools/routines/kinds.py has no kind 'cuont'"},
        {"MPI_Peek(request all[])", "all needs a length"},
        {"MPI_Peek(buffer, comm)", "no count and datatype follow buffer"},
        {"MPI_Send(comm)", "MPI_Send is listed twice"},
    };
    for (size_t index = 0; index < COUNT_OF(mistakes); index++) {
        struct result result = with_chapter(mistakes[index][0], "generate header");
        assert_status(result, 1);
        assert_contains(result.err, mistakes[index][1]);
    }
}

TEST(the_build_needs_no_fortran_compiler)
{
    const char *plan = run_cleanly("make --dry-run FORTRAN= BUILD=\"$SCRATCH/build\"");
    assert_contains(plan, "mpif.h");
    assert_lacks(plan, ".F90");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(the_build_fails_while_the_header_disagrees),
        CASE(a_listed_routine_gets_every_form),
        CASE(a_mistake_in_the_list_is_named_with_its_line),
        CASE(the_build_needs_no_fortran_compiler),
    };
    return RUN_CASES(cases);
}
