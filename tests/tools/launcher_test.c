/* The launcher's own work, seen through ordinary commands such as printenv. */
#include "core/options/option_table.h"
#include "shmemu.h"
#include "tests/tools/launching.h"

#include <stdlib.h>

TEST(every_spelling_of_the_count_works)
{
    const char *const flags[] = {"-np 4", "-n 4", "--np 4", "--np=4", "-c 4", "-n 2 -np 4 --"};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        assert_sets(flags[i], "SHMEMU_NPES", "4");
    assert_string_equal(run_cleanly("SHMEMU_NPES=x mpiexec -n 3 printenv SHMEMU_NPES"),
                        "3\n3\n3\n");
}

TEST(flags_become_variables)
{
    assert_sets("--check", "SHMEMU_CHECK", "1");
    assert_sets("-ppn 2", "SHMEMU_PPN", "2");
    assert_sets("--timeout 2.5", "SHMEMU_TIMEOUT", "2.5");
    assert_sets("--heap-size=1gb", "SHMEM_SYMMETRIC_SIZE", "1gb");
    assert_sets("--trace='é a=b.json'", "SHMEMU_TRACE", "é a=b.json");
    assert_sets("--report r.html", "SHMEMU_REPORT", "r.html");
    assert_sets("--suppress f --suppress=a.c:4", "SHMEMU_SUPPRESS", "f,a.c:4");
    assert_sets("--chaos=42", "SHMEMU_CHAOS", "42");
    assert_sets("--chaos 42", "SHMEMU_CHAOS", "42");
    assert_sets("-x PATH -x A=b=c", "A", "b=c");
    assert_sets("-genv A 'b c'", "A", "b c");
    assert_sets("-prepend-rank", "SHMEMU_TAG_OUTPUT", "1");
}

TEST(chaos_with_no_seed_picks_a_fresh_one)
{
    const char *seeds = run_cleanly("for i in 1 2 3; do oshrun --chaos printenv SHMEMU_CHAOS; "
                                    "done | sort -u | grep -cx '[0-9]*'");
    assert_true(strtol(seeds, NULL, 10) > 1);
}

TEST(words_after_the_program_are_its_own)
{
    assert_string_equal(run_cleanly("oshrun -np 1 printf '[%%s]' -np 0 --help '' 'a b' :"),
                        "[-np][0][--help][][a b][:]");
}

TEST(the_launcher_becomes_the_program)
{
    run_cleanly(
        "cd \"$SCRATCH\" && echo 'int getpid(void), atoi(const char *); int main(int c, char **v) "
        "{ return getpid() == atoi(v[c - 1]) ? 7 : 0; }' | oshcc -xc - -o own-id");
    assert_status(run("exec oshrun \"$SCRATCH/own-id\" $$"), 7);
}

TEST(a_bad_count_names_the_flag_and_the_limit)
{
    const char *const bad[] = {"-np 0 true",  "-np -1 true",    "-np 4x true",
                               "-np '' true", "-np 32769 true", "-np 4294967297 true",
                               "-np true"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_refused(bad[i], "-np is");
        assert_refused(bad[i], "32768");
    }
}

TEST(bad_options_are_refused_by_name)
{
    assert_refused("", "no program");
    assert_refused("-np", "-np needs a value");
    assert_refused("--bogus true", "unknown option --bogus");
    assert_refused("--chec true", "unknown option --chec");
    assert_refused("--check=1 true", "--check takes no value");
    assert_refused("--timeout -1 true", "--timeout");
    assert_refused("--chaos=abc true", "--chaos");
    assert_refused("--repeat 0 true", "--repeat");
    assert_refused("--repeat 2 --gdb true", "--gdb");
    assert_refused("--trace= true", "--trace");
    assert_refused("--suppress a.c:x true", "FILE:LINE");
    assert_refused("--suppress-file absent true", "absent");
    assert_refused("--suppress-file <(printf 'f\\na.c:') true", ":2: a suppression is \"a.c:\"");
    assert_refused("--mca btl", "--mca needs");
    assert_refused("-x SMA_SYMMETRIC_SIZE=lots true", "SMA_SYMMETRIC_SIZE");
    assert_refused("-x =1 true", "variable");
    assert_refused("--stdin all true", "PE 0");
}

TEST(help_lists_the_whole_table)
{
    const char *help = run_cleanly("oshrun --help");
    for (const struct option_row *row = option_table; row < option_table + OPTION_COUNT; row++) {
        assert_contains(help, row->flag ? row->flag : row->variable);
        assert_contains(help, row->meaning);
    }
    assert_contains(run_cleanly("mpirun --version"), "(shmemu) " SHMEMU_VERSION);
}

TEST(the_manual_lists_the_whole_table)
{
    const char *manual = run_cleanly("cat docs/running.md");
    for (const struct option_row *row = option_table; row < option_table + OPTION_COUNT; row++) {
        assert_contains(manual, row->flag ? row->flag : row->variable);
        assert_contains(manual, row->variable ? row->variable : row->flag);
    }
}

TEST(a_program_that_cannot_run_is_told_why)
{
    run_cleanly("cd \"$SCRATCH\" && touch hello.c data && head -c 9999 /bin/sh >half && "
                "printf 'MZ\\0\\0' >foreign && chmod +x half foreign");
    assert_refused("./absent", "./absent: program not found");
    assert_refused("absent-from-path", "on the PATH");
    assert_refused("./hello.c", "oshcc");
    assert_refused("./data", "not executable");
    assert_refused("./half", "incomplete");
    assert_refused("./foreign", "another kind of machine");
    assert_refused("/", "directory");
}

TEST(a_bare_name_is_also_sought_in_the_working_directory)
{
    assert_string_equal(run_cleanly("cd \"$SCRATCH\" && echo 'echo ran' >job-script && "
                                    "chmod +x job-script && oshrun job-script"),
                        "ran\n");
}

static void build_foreign_programs(void)
{
    run_cleanly("cd \"$SCRATCH\" && [ -e dynamic ] || { "
                "echo 'void shmem_init(void) {}' >other.c && "
                "echo 'void shmem_init(void); int main(void) { shmem_init(); }' >main.c && "
                "cc -shared other.c -o liboshmem.so && cc main.c -L. -loshmem -o dynamic && "
                "cc main.c other.c -o static; }");
}

TEST(a_program_of_another_library_is_refused)
{
    build_foreign_programs();
    assert_refused("-np 2 ./dynamic", "another OpenSHMEM or MPI (liboshmem.so)");
    assert_refused("-np 2 ./static", "rebuild it with");
    assert_refused("-np 2 env ./dynamic", "./dynamic was built");
}

TEST(a_program_with_two_libraries_is_refused)
{
    run_cleanly(
        "set -e; cp tests/tools/programs/ranks.c \"$SCRATCH\"; cd \"$SCRATCH\"; mkdir 'a (b)'; "
        "echo 'int PMPI_Init(void) { return 0; }' >whole.c; "
        "echo 'int PMPI_Init(void *, void *); int MPI_Init(void *c, void *v) "
        "{ return PMPI_Init(c, v); }' >tool.c; "
        "library() { cc -shared -fPIC -Wl,--no-as-needed,-soname,$1 -o \"a (b)/$1\" \"${@:2}\" "
        "-L'a (b)' -Wl,-rpath,'$ORIGIN'; }; "
        "library libmpi.so.40 whole.c; library libvendor.so whole.c; library libtool.so tool.c; "
        "library libhdf.so -xc /dev/null -l:libmpi.so.40; library libtop.so -xc /dev/null -lhdf; "
        "program() { ${CC_OF_PROGRAM:-oshcc} -o \"$@\" -L'a (b)' -Wl,-rpath,'$ORIGIN/a (b)'; }; "
        "for name in libmpi.so.40 libvendor.so libtop.so libtool.so; do "
        "program with-$name ranks.c -Wl,--no-as-needed -l:$name; done; "
        "program with-static ranks.c whole.c; ln -s ../with-libtop.so 'a (b)/link'; "
        "CC_OF_PROGRAM=cc program plain -xc <(echo 'int main(void) {}') -Wl,--no-as-needed -ltop");
    assert_refused("./with-libmpi.so.40",
                   "both shmemu and another OpenSHMEM or MPI (libmpi.so.40)");
    assert_refused("./with-libtop.so", "a (b)/libhdf.so: libmpi.so.40)");
    assert_refused("env 'a (b)/link'", "linked with both");
    assert_refused("./with-libvendor.so", "libvendor.so: it has its own PMPI_Init");
    assert_refused("./with-static", "linked with both");
    assert_refused("./plain", "libhdf.so: libmpi.so.40), not shmemu");
    assert_string_equal(run_cleanly("oshrun -np 2 \"$SCRATCH/with-libtool.so\""), "2 ranks\n");
}

TEST(a_program_refuses_the_launcher_of_another_library)
{
    const char *ring = build("oshcc", "tests/tools/programs/ring.c");
    struct result result = run("PMI_SIZE=4 '%s'", ring);
    assert_status(result, 2);
    assert_contains(result.err, "another library's launcher");
    assert_string_equal(run_cleanly("OMPI_COMM_WORLD_SIZE=1 '%s'", ring), "ring of 1\n");
    assert_string_equal(run_cleanly("PMI_SIZE=4 oshrun -np 2 env '%s'", ring), "ring of 2\n");
}

TEST(a_bad_variable_is_refused_with_no_launcher)
{
    const char *ring = build("oshcc", "tests/tools/programs/ring.c");
    const char *const bad[] = {"SHMEMU_NPES", "SHMEM_SYMMETRIC_SIZE", "SHMEMU_CHECK"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        struct result result = run("%s=-1 '%s'", bad[i], ring);
        assert_status(result, 2);
        assert_contains(result.err, bad[i]);
    }
}

TEST(a_flag_is_never_taken_for_a_value)
{
    for (const struct option_row *row = option_table; row < option_table + OPTION_COUNT; row++)
        if (row->value_name && !row->implied)
            assert_refused(case_text("%s --check true", row->flag),
                           case_text("%s needs a value", row->flag));
    assert_refused("--bind-to -np 2 true", "--bind-to needs a value, but is followed by -np");
    assert_refused("--trace -- true", "--trace needs a value");
    assert_sets("--report=--check", "SHMEMU_REPORT", "--check");
}

TEST(a_program_is_never_taken_for_a_file_to_write)
{
    run_cleanly("cp /bin/true \"$SCRATCH/prog\"");
    assert_refused("--report ./prog true", "./prog is a program");
    assert_refused("--stdout-file prog ./prog", "prog is a program");
}

TEST(a_flag_can_switch_its_variable_off)
{
    assert_sets("-x SHMEMU_CHAOS=5 --chaos=off", "SHMEMU_CHAOS", "");
    assert_sets("-x SHMEMU_TRACE=t.json --trace 0", "SHMEMU_TRACE", "");
    assert_sets("--chaos=0", "SHMEMU_CHAOS", "0");
    assert_refused("--trace 1 true", "not a switch");
}

TEST(output_may_go_to_files_and_bear_the_time)
{
    assert_sets("--timestamp-output", "SHMEMU_TIMESTAMP_OUTPUT", "1");
    assert_sets("--stdout-file o.%r", "SHMEMU_STDOUT_FILE", "o.%r");
    assert_sets("--stderr-file=e%%", "SHMEMU_STDERR_FILE", "e%%");
    assert_refused("--stdout-file o.%d true", "%r for the PE's number");
    assert_refused("--stderr-file e% true", "%% for %");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(every_spelling_of_the_count_works),
        CASE(flags_become_variables),
        CASE(chaos_with_no_seed_picks_a_fresh_one),
        CASE(words_after_the_program_are_its_own),
        CASE(the_launcher_becomes_the_program),
        CASE(a_bad_count_names_the_flag_and_the_limit),
        CASE(bad_options_are_refused_by_name),
        CASE(help_lists_the_whole_table),
        CASE(the_manual_lists_the_whole_table),
        CASE(a_program_that_cannot_run_is_told_why),
        CASE(a_bare_name_is_also_sought_in_the_working_directory),
        CASE(a_program_of_another_library_is_refused),
        CASE(a_program_with_two_libraries_is_refused),
        CASE(a_program_refuses_the_launcher_of_another_library),
        CASE(a_bad_variable_is_refused_with_no_launcher),
        CASE(a_flag_is_never_taken_for_a_value),
        CASE(a_program_is_never_taken_for_a_file_to_write),
        CASE(a_flag_can_switch_its_variable_off),
        CASE(output_may_go_to_files_and_bear_the_time),
    };
    return RUN_CASES(cases);
}
