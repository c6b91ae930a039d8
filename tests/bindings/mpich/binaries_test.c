/* Programs from Debian's MPICH, and for the standard ABI, under our launcher. */
#include "tests/support/harness.h"
#include "tests/support/marks.h"

#include <string.h>

#define PROGRAMS "tests/bindings/mpich/programs/"
#define DIFFERENCES PROGRAMS "differences.c"
#define MPIEXEC "cd \"$SCRATCH\" && mpiexec "
#define MPIFORT "mpif90.mpich -O0 -w -J\"$SCRATCH\""
#define STAND_INS "\"$BUILD\"/lib/shmemu/abi"
#define FOR_STANDARD_ABI "-Iinclude " STAND_INS "/libmpi_abi.so.1 "

static const char *differences(void)
{
    return build("mpicc.mpich -g -w", DIFFERENCES);
}

TEST(the_values_are_those_of_the_installed_header)
{
    const char *out = run_cleanly("mpiexec -n 1 %s", build("mpicc.mpich -I.", PROGRAMS "values.c"));
    assert_int_equal(occurrences(out, "\n"), 1);
    assert_contains(out, " agree\n");
}

TEST(its_fortran_header_differs_only_in_keyvals_and_lengths)
{
    assert_string_equal(
        run_cleanly(
            "cd \"$SCRATCH\"; folder=$(mpicc.mpich -show | grep -om1 -e '-I[^ ]*' | cut -c3-); "
            "{ echo '#include <mpi.h>'; echo 'int main() {'; "
            "sed -nE 's/.*PARAMETER \\((MPI_\\w+)=(-?[0-9]+)\\)/"
            "if ((int)(\\1) != \\2) printf(\"%%d\\\\n\", \\2 - (int)(\\1));/p' \"$folder/mpif.h\" "
            "| "
            "grep -vE '_KIND|MPI_(MAX_|SOURCE|TAG\\)|ERROR\\)|STATUS_SIZE)'; echo '}'; } | "
            "mpicc.mpich -w -include stdio.h -xc - -o header && ./header | uniq -c | xargs"),
        "12 1\n");
}

/* Bar the Fortran forms of an extension, and profiling names for predefined callbacks. */
TEST(every_routine_of_the_installed_libraries_resolves)
{
    assert_string_equal(
        run_cleanly("names() { nm -D --defined-only \"$@\" | awk '{ print $3 }' | sort -u; }; "
                    "names " STAND_INS "/* \"$BUILD/lib/libshmemu.so\" >\"$SCRATCH/ours\"; "
                    "names $(cc -print-file-name=libmpich.so) "
                    "$(cc -print-file-name=libmpichfort.so) | "
                    "grep -E '^(P?MPIX?_[A-Z](_[a-z]|[a-z])|p?mpi_.*[^_]_$)' | "
                    "comm -23 - \"$SCRATCH/ours\" | grep -vE '_delete_error_|^pmpi.*_fn_' | head; "
                    "grep -cx MPI_Send \"$SCRATCH/ours\""),
        "1\n");
}

TEST(all_that_mpichs_own_libraries_import_resolves)
{
    assert_string_equal(
        run_cleanly("nm -D --defined-only " STAND_INS "/* | awk '{ print $3 }' | sort -u "
                    ">\"$SCRATCH/ours\"; nm -D -u $(cc -print-file-name=libmpichfort.so) "
                    "$(cc -print-file-name=libmpichcxx.so) | awk '$2 ~ /^P?MPI/ { print $2 }' | "
                    "sort -u | tee \"$SCRATCH/imports\" | comm -23 - \"$SCRATCH/ours\"; "
                    "grep -cx MPII_Comm_get_attr \"$SCRATCH/imports\""),
        "1\n");
}

TEST(all_that_differs_is_translated)
{
    assert_string_equal(run_cleanly(MPIEXEC "-n 3 %s", differences()), "ok\n");
    assert_string_equal(run_cleanly(MPIEXEC "--check --chaos=1 -n 2 %s", differences()), "ok\n");
    assert_string_equal(run_cleanly(MPIEXEC "-n 2 %s status", differences()), "ok\n");
}

TEST(each_section_has_its_own_interface)
{
    const char *ours = build("mpicc -w", DIFFERENCES);
    assert_string_equal(run_cleanly(MPIEXEC "%s : %s", ours, differences()), "ok\n");
    assert_string_equal(run_cleanly(MPIEXEC "%s : %s", differences(), ours), "ok\n");
}

TEST(a_graph_may_have_null_neighbours)
{
    assert_string_equal(run_cleanly(MPIEXEC "-n 2 %s neighbours", differences()), "ok\n");
}

TEST(findings_have_the_programs_lines_and_numbers)
{
    static const char *const mistakes[][3] = {
        {"rank", "bad-pe", "MPI_Send: the destination is rank -4,"},
        {"tag", "bad-argument", "MPI_Send: the tag is -2\n"},
        {"deadlock", "deadlock", "MPI_Recv"},
    };
    for (size_t index = 0; index < COUNT_OF(mistakes); index++) {
        struct result result = run(MPIEXEC "-n 2 %s %s", differences(), mistakes[index][0]);
        assert_finding(result, mistakes[index][1], mistakes[index][2]);
        assert_contains(result.err, marked(" at ", DIFFERENCES, mistakes[index][0], ""));
    }
    assert_finding(run(MPIEXEC "-n 1 %s handle", differences()), "bad-argument",
                   "MPI_Barrier: the communicator is not a valid one");
    assert_finding(run(MPIEXEC "-n 1 %s extension", differences()), "mpi-error",
                   "MPIX_Comm_revoke: this is an extension of MPICH's");
}

TEST(findings_in_a_library_have_the_users_lines)
{
    const char *library = build("mpicc.mpich -g0 -O0 -shared -fPIC", PROGRAMS "library.c");
    const char *user = build(case_text("mpicc.mpich -g -O0 -DUSER -Wl,--no-as-needed %s", library),
                             PROGRAMS "library.c");
    static const char *const mistakes[][2] = {{"mismatch", "collective-mismatch"},
                                              {"race", "race"}};
    for (size_t index = 0; index < COUNT_OF(mistakes); index++) {
        struct result result = run(MPIEXEC "--check -n 2 %s %s", user, mistakes[index][0]);
        assert_finding(result, mistakes[index][1], "MPI_");
        assert_contains(result.err, marked(" at ", PROGRAMS "library.c", mistakes[index][0], ""));
        assert_lacks(result.err, basename(library));
    }
    assert_clean(run(MPIEXEC "--check -n 2 %s ordered", user));
}

TEST(a_profiler_comes_between)
{
    const char *tool = build("mpicc.mpich -D_GNU_SOURCE -shared -fPIC", PROGRAMS "profiler.c");
    static const char expected[] = "200 sends on one of 2\n200 sends on one of 2\nok\n";
    assert_string_equal(
        run_cleanly(MPIEXEC "-genv LD_PRELOAD %s -n 2 %s | sort", tool, differences()), expected);
    const char *linked =
        build(case_text("mpicc.mpich -w -Wl,--no-as-needed %s", tool), DIFFERENCES);
    assert_string_equal(run_cleanly(MPIEXEC "-n 2 %s | sort", linked), expected);
}

TEST(each_interface_serves_a_plugin_and_two_are_refused)
{
    const char *mpich = build("mpicc.mpich -shared -fPIC", PROGRAMS "plugin.c");
    const char *standard =
        build("cc -shared -fPIC -Wl,--no-as-needed " FOR_STANDARD_ABI, PROGRAMS "plugin.c");
    const char *python = "/usr/bin/python3 -S -c 'import ctypes, sys; "
                         "[ctypes.CDLL(path) for path in sys.argv[1:]][0].work()'";
    assert_string_equal(run_cleanly(MPIEXEC "-n 2 %s %s", python, mpich), "2\n2\n");
    assert_string_equal(run_cleanly(MPIEXEC "-n 2 %s %s", python, standard), "2\n2\n");
    for (int order = 0; order < 2; order++) {
        struct result result = run(MPIEXEC "-n 1 %s %s %s", python, order ? mpich : standard,
                                   order ? standard : mpich);
        assert_status(result, 2);
        assert_contains(result.err,
                        case_text("%s was built for MPICH, and %s for", mpich, standard));
    }
    struct result result =
        run(MPIEXEC "-n 2 %s %s", build("mpicc -DHOST", PROGRAMS "plugin.c"), mpich);
    assert_status(result, 2);
    assert_contains(result.err, "libmpich.so.12");
}

TEST(a_fortran_plugin_shares_the_sentinels)
{
    const char *plugin = build(MPIFORT " -shared -fPIC", PROGRAMS "plugin.f90");
    const char *host = build("mpicc.mpich -DHOST -Wl,--no-as-needed", PROGRAMS "plugin.c");
    assert_string_equal(run_cleanly(MPIEXEC "-n 2 %s %s", host, plugin), "4\n4\n");
    const char *linked =
        build(case_text("cc -DHOST -Iinclude -Wl,--no-as-needed %s", plugin), PROGRAMS "plugin.c");
    assert_string_equal(run_cleanly(MPIEXEC "%s %s : %s %s", host, plugin, linked, plugin),
                        "4\n4\n");
    assert_string_equal(
        run_cleanly(MPIEXEC "-n 2 %s \"$(cc -print-file-name=libmpichfort.so)\" %s", host, plugin),
        "4\n4\n");
}

TEST(a_program_for_the_standard_abi_runs)
{
    /* Like another MPI's, this library has the names and does not need ours. */
    run_cleanly("grep -oE 'MPI_\\w+\\(' " DIFFERENCES " | sort -u | sed 's/.*/void &void) {}/' | "
                "cc -shared -Wl,-soname,libmpi_abi.so.1 -xc - -o \"$SCRATCH/libmpi_abi.so.1\"");
    const char *program =
        build("cc -w -Iinclude -Wl,-rpath,\"$SCRATCH\",--no-as-needed \"$SCRATCH/libmpi_abi.so.1\"",
              DIFFERENCES);
    assert_string_equal(run_cleanly(MPIEXEC "-n 2 %s", program), "ok\n");
}

TEST(a_program_for_the_draft_abi_is_refused)
{
    static const char library[] = "echo 'void MPI_Init(void) {} void MPI_Finalize(void) {} %s' | "
                                  "cc -shared -Wl,-soname,libmpi_abi.so.0 -xc - "
                                  "-o \"$SCRATCH/libmpi_abi.so.0\"";
    run_cleanly(library, "void MPI_Abi_get_version(void) {}");
    run_cleanly("cd \"$SCRATCH\" && echo 'int MPI_Init(void *, void *), MPI_Finalize(void); "
                "int main(void) { return MPI_Init(0, 0) || MPI_Finalize(); }' | "
                "cc -xc - -xnone libmpi_abi.so.0 -Wl,-rpath,\"$SCRATCH\" -o early");
    run_cleanly(MPIEXEC "-n 2 \"$SCRATCH/early\"");
    run_cleanly(library, "");
    struct result result = run(MPIEXEC "-n 2 \"$SCRATCH/early\"");
    assert_status(result, 2);
    assert_contains(result.err, "draft of the standard ABI");
}

TEST(fortran_runs_in_its_three_forms)
{
    assert_string_equal(
        run_cleanly(MPIEXEC "-n 3 %s", build(MPIFORT, "tests/bindings/programs/classic.f")),
        "ok\n");
    assert_string_equal(run_cleanly(MPIEXEC "-n 3 %s", build(MPIFORT, PROGRAMS "modules.f90")),
                        "ok\n");
}

TEST(mpichs_own_cpp_library_runs_over_ours)
{
    /* With UCX, as conda-forge's has it. */
    const char *program =
        build("mpicxx.mpich -Wl,--no-as-needed -l:libucp.so.0", PROGRAMS "bindings.cpp");
    assert_string_equal(run_cleanly(MPIEXEC "-n 2 %s", program), "2\n2\n");
    assert_finding(run(MPIEXEC "-n 1 %s callback", program), "mpi-error", "C++ bindings");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(the_values_are_those_of_the_installed_header),
        CASE(its_fortran_header_differs_only_in_keyvals_and_lengths),
        CASE(every_routine_of_the_installed_libraries_resolves),
        CASE(all_that_mpichs_own_libraries_import_resolves),
        CASE(all_that_differs_is_translated),
        CASE(each_section_has_its_own_interface),
        CASE(a_graph_may_have_null_neighbours),
        CASE(findings_have_the_programs_lines_and_numbers),
        CASE(findings_in_a_library_have_the_users_lines),
        CASE(a_profiler_comes_between),
        CASE(each_interface_serves_a_plugin_and_two_are_refused),
        CASE(a_fortran_plugin_shares_the_sentinels),
        CASE(a_program_for_the_standard_abi_runs),
        CASE(a_program_for_the_draft_abi_is_refused),
        CASE(fortran_runs_in_its_three_forms),
        CASE(mpichs_own_cpp_library_runs_over_ours),
    };
    return RUN_CASES(cases);
}
