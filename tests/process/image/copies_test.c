/* The copies of a program and its libraries, however they were linked, and the tools that must
 * find their way around them. */
#include "tests/support/harness.h"

#include <stdio.h>

#define PROGRAMS "tests/process/programs/"
#define WITH_LIBRARY PROGRAMS "library_user.c -L$SCRATCH -Wl,-rpath,$SCRATCH -lcounting"
#define BY_HAND " -I$BUILD/include -L$BUILD/lib -Wl,-rpath,$BUILD/lib -loshmem"

static const char *build_with_library(const char *compiler, const char *inputs)
{
    run_cleanly("[ -e $SCRATCH/libcounting.so ] || "
                "oshcc -shared " PROGRAMS "library.c -o $SCRATCH/libcounting.so");
    return build(compiler, inputs);
}

static void assert_library_is_private(const char *program)
{
    assert_string_equal(run_cleanly("oshrun --ordered-output -np 3 %s", program),
                        "library begins at 100\n101 0\nlibrary ends at 101\n"
                        "library begins at 100\n112 10\nlibrary ends at 112\n"
                        "library begins at 100\n123 20\nlibrary ends at 123\n");
}

TEST(a_library_is_private_however_the_program_is_linked)
{
    /* Some linkers warn that they cannot pack relocations. */
    static const char *const compilers[] = {
        "cc", "cc -fPIC -fno-plt -s -rdynamic", "cc -Wl,-z,pack-relative-relocs,-z,now 2>/dev/null",
        "cc -Wl,-z,norelro,-z,max-page-size=0x200000", "clang -O2"};
    for (size_t index = 0; index < COUNT_OF(compilers); index++)
        assert_library_is_private(build_with_library(compilers[index], WITH_LIBRARY BY_HAND));
}

static const char *build_with_library_by(const char *compiler, const char *name)
{
    run_cleanly("%s -shared " PROGRAMS "library.c -o $SCRATCH/%s", compiler, name);
    return build("oshcc", case_text(PROGRAMS "library_user.c $SCRATCH/%s", name));
}

TEST(a_library_that_calls_shmemu_without_linking_it_is_private)
{
    assert_library_is_private(build_with_library_by("cc -fPIC -I$BUILD/include", "unlinked.so"));
}

TEST(a_library_need_not_begin_at_address_zero)
{
    assert_library_is_private(
        build_with_library_by("oshcc -Wl,-Ttext-segment=0x1000000", "high.so"));
}

TEST(a_program_at_a_fixed_address_is_told_why_it_cannot_run)
{
    struct result result =
        run("SHMEMU_NPES=2 %s", build_with_library("cc -no-pie", WITH_LIBRARY BY_HAND));
    assert_status(result, 2);
    assert_contains(result.err, "not position-independent");
}

/* Variables of random sizes, alignments and sections, each with a pointer to it from another. PE
 * 0's alignment is left out: it is up to whatever loaded the program. */
static void write_random_program(FILE *out, uint64_t *seed)
{
    enum { VARIABLES = 40 };
    static const char *const storages[] = {"", "static", "const", "__attribute__((weak))"};
    int firsts[VARIABLES];
    fputs("#include <assert.h>\n#include <shmem.h>\n", out);
    for (int index = 0; index < VARIABLES; index++) {
        uint64_t size = 1 + random_below(seed, (uint64_t)1 << random_below(seed, 16));
        const char *storage = storages[random_below(seed, COUNT_OF(storages))];
        int alignment = 1 << random_below(seed, 15);
        firsts[index] = (int)random_below(seed, 3);
        fprintf(out, "%s _Alignas(%d) char v%d[%d] = {%d};\n", storage, alignment, index, (int)size,
                firsts[index]);
        fprintf(out, "const char *%s p%d = v%d + sizeof v%d;\n",
                random_below(seed, 2) ? "volatile" : "const", index, index, index);
        fprintf(out, "__thread const char *t%d = v%d;\n", index, index);
    }
    fputs("int main(void)\n{\nshmem_init();\n", out);
    for (int index = 0; index < VARIABLES; index++)
        fprintf(out,
                "assert(*(const char *const volatile *)&p%1$d == v%1$d + sizeof v%1$d);\n"
                "assert(t%1$d == v%1$d);\n"
                "assert(!shmem_my_pe() || (unsigned long)t%1$d %% __alignof__(v%1$d) == 0);\n"
                "assert(shmem_char_g(v%1$d, 2) == %2$d);\n"
                "assert(sizeof v%1$d == 1 || shmem_char_g(p%1$d - 1, 1) == 0);\n",
                index, firsts[index]);
    fputs("shmem_finalize();\n}\n", out);
}

TEST(random_programs_have_every_pointer_in_their_own_copy)
{
    static const char *const choices[][2] = {
        {"-Wl,-z,now", "-Wl,-z,lazy"},
        {"-Wl,-z,relro", "-Wl,-z,norelro"},
        {"-Wl,-z,separate-code", "-Wl,-z,noseparate-code"},
        {"-Wl,-z,max-page-size=0x10000", "-Wl,-z,max-page-size=0x200000"},
        {"-fdata-sections -Wl,--gc-sections", "-rdynamic"},
        {"-fplt", "-s"},
    };
    for (uint64_t round = 0; round < 4; round++) {
        uint64_t seed = round;
        char path[256], flags[256];
        snprintf(path, sizeof path, "%s/random.c", scratch_folder());
        FILE *source = fopen(path, "we"), *words = fmemopen(flags, sizeof flags, "w");
        assert_true(source && words);
        write_random_program(source, &seed);
        for (size_t index = 0; index < COUNT_OF(choices); index++)
            fprintf(words, " %s", choices[index][random_below(&seed, 2)]);
        fclose(source);
        fclose(words);
        run_cleanly("cd $SCRATCH && oshcc %s random.c -o random && oshrun -np 3 ./random", flags);
    }
}

TEST(gdb_prints_the_globals_of_the_stopped_pe)
{
    struct result result =
        run("SHMEMU_NPES=3 gdb -nx -batch -ex 'break threads if me == 2' -ex run "
            "-ex 'print me' -ex 'print *pointer_to_me' --args %s threads",
            build("oshcc", PROGRAMS "libc.c"));
    assert_contains(result.out, "\"PE 2\" hit");
    assert_contains(result.out, "$1 = 2\n$2 = 2\n");
}

static void check_sanitizers(const char *compiler)
{
    const char *program = build(compiler, PROGRAMS "job.c");
    assert_string_equal(run_cleanly("oshrun -np 3 %s keeps_memory", program), "1\n1\n1\n");
    struct result result = run("oshrun -np 3 %s overflow 4", program);
    assert_contains(result.err, "global-buffer-overflow");
    assert_contains(result.err, "numbers' defined in");
    assert_string_equal(result.out, "unfinished\nunfinished\nunfinished");
}

TEST(sanitizers_see_every_copy)
{
    check_sanitizers("oshcc -fsanitize=address,undefined");
    check_sanitizers("SHMEMU_CC=clang oshcc -fsanitize=address,undefined");
}

/* Explaining the warning loads libdw. A wrong guess depends on where its block lands. */
TEST(the_sanitizer_does_not_guess_the_bounds_of_thread_local_data)
{
    struct result result = run("SHMEM_SYMMETRIC_SIZE=1M ASAN_OPTIONS=verbosity=2 oshrun -np 1 %s",
                               build("oshcc -fsanitize=address", "samples/bugs/heap-full.c"));
    assert_contains(result.err, "warning[heap-full]");
    assert_contains(result.err, "AddressSanitizer Init done");
    assert_lacks(result.err, "__tls_get_addr: DTLS");
}

TEST(valgrind_reports_nothing_of_ours)
{
    assert_string_equal(
        run_cleanly("export TMPDIR=$(mktemp -d -p $SCRATCH); "
                    "oshrun -np 3 valgrind -q --leak-check=full %s keeps_memory && ls $TMPDIR",
                    build("oshcc", PROGRAMS "job.c")),
        "1\n1\n1\n");
}

/* The keeper of the folder holds descriptor 3, and so cat, until it has done its work. */
TEST(a_job_that_is_killed_under_valgrind_leaves_no_file)
{
    assert_string_equal(run("export TMPDIR=$(mktemp -d -p $SCRATCH); "
                            "setsid oshrun -np 3 valgrind -q --vgdb=no %s command 'ls $TMPDIR/* | "
                            "wc -l; kill -KILL 0' 3>&1 | "
                            "cat; ls $TMPDIR",
                            build("oshcc", PROGRAMS "job.c"))
                            .out,
                        "5\n");
}

TEST(coverage_counts_every_pe)
{
    assert_contains(run_cleanly("cd $SCRATCH && oshcc --coverage $OLDPWD/" PROGRAMS
                                "job.c -o job && "
                                "oshrun -np 32 ./job overflow 0 > out && gcov -t job*.gcda | "
                                "grep 'void overflow'"),
                    " 32:");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_library_is_private_however_the_program_is_linked),
        CASE(a_library_that_calls_shmemu_without_linking_it_is_private),
        CASE(a_library_need_not_begin_at_address_zero),
        CASE(a_program_at_a_fixed_address_is_told_why_it_cannot_run),
        CASE(random_programs_have_every_pointer_in_their_own_copy),
        CASE(gdb_prints_the_globals_of_the_stopped_pe),
        CASE(sanitizers_see_every_copy),
        CASE(the_sanitizer_does_not_guess_the_bounds_of_thread_local_data),
        CASE(valgrind_reports_nothing_of_ours),
        CASE(a_job_that_is_killed_under_valgrind_leaves_no_file),
        CASE(coverage_counts_every_pe),
    };
    return RUN_CASES(cases);
}
