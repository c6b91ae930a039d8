#include "tests/support/harness.h"

/* With -I rather than -isystem, so that warnings in the headers count. */
static struct result compile(const char *compiler, const char *code)
{
    return run("printf '%%s\\n' '#include <shmemx.h>' '#include <pshmem.h>' '#include <shmemu.h>' "
               "'#include <mpp/shmem.h>' '%s' | %s -Wall -Wextra -pedantic -Werror -fsyntax-only "
               "-I\"$BUILD/include\" -",
               code, compiler);
}

TEST(the_headers_are_clean_in_every_language)
{
    static const char *const compilers[] = {
        "gcc -xc -std=c99",   "gcc -xc -std=c11",     "clang -xc -std=c99",
        "clang -xc -std=c11", "g++ -xc++ -std=c++11", "clang -xc++ -std=c++17",
    };
    for (size_t index = 0; index < COUNT_OF(compilers); index++)
        assert_clean(
            compile(compilers[index],
                    "shmem_ctx_t context = SHMEM_CTX_DEFAULT; long sync[_SHMEM_BCAST_SYNC_SIZE];"
                    "void f(long *p) { start_pes(0); shmem_sync(0, 0, 1, sync);"
                    "shmem_wait_until(p, _SHMEM_CMP_EQ, 1); shmem_long_fadd(p, 1, 0); }"));
}

TEST(generics_take_qualified_pointers_and_survive_the_programs_macros)
{
    const char *code = "#define uint unsigned\n#define put 1\n"
                       "unsigned f(shmem_ctx_t c, unsigned a[2], const unsigned *b) {"
                       "shmem_put(c, a, b, 1, 0); shmem_p(a, shmem_g(b, 0), 0);"
                       "shmem_sync(SHMEM_TEAM_WORLD); return shmem_atomic_fetch(c, b, 0); }";
    assert_clean(compile("gcc -xc -std=c11", code));
    assert_clean(compile("clang -xc -std=c11", code));
}

TEST(a_generic_explains_a_wrong_type)
{
    struct result result =
        compile("gcc -xc -std=c11", "void f(double *p) { shmem_atomic_add(p, 1, 0); }");
    assert_status(result, 1);
    assert_contains(result.err, "shmem_atomic_add is not defined for the type");
}

TEST(deprecation_warnings_come_when_asked_for)
{
    struct result result = compile("gcc -xc -std=c11 -DSHMEMU_WARN_DEPRECATED",
                                   "int f(int *p) { return shmem_int_finc(p, 0); }");
    assert_contains(result.err, "deprecated");
}

TEST(every_declared_routine_is_exported_under_both_names_and_no_other_is)
{
    const char *declared =
        run_cleanly("echo '#include <pshmem.h>' | gcc -E -P -std=c99 -Iinclude - | "
                    "grep -oE '\\bp?(shm|shfree|shrealloc|start_pes|_my_pe|_num_pes)\\w*\\(' | "
                    "tr -d '(' | LC_ALL=C sort");
    const char *exported =
        run_cleanly("nm -D --defined-only -j \"$BUILD/lib/libshmemu.so\" | grep -v shmemu | "
                    "grep -E '^p?(sh|start_pes|_my_pe|_num_pes)' | LC_ALL=C sort");
    assert_contains(declared, "\npshmem_ctx_uint64_atomic_fetch_xor_nbi\n");
    assert_string_equal(declared, exported);
}

TEST(a_profiler_sees_the_programs_calls_and_no_others)
{
    assert_string_equal(
        run_cleanly("oshrun -np 2 %s", build("oshcc", "tests/shmem/programs/profiled.c")),
        "1 0.5\n1 0.5\n");
}

TEST(generics_take_compound_literals)
{
    static const char *const compilers[] = {"gcc", "clang"};
    for (size_t index = 0; index < COUNT_OF(compilers); index++) {
        const char *wrapper = case_text(
            "env SHMEMU_CC=%s oshcc -std=c11 -Wall -Wextra -Wconversion -pedantic -Werror",
            compilers[index]);
        assert_string_equal(run_cleanly("%s", build(wrapper, "tests/shmem/programs/literals.c")),
                            "1 2 3 4 5 6 7 8 9 13 14 15 0.5 1.5\n");
    }
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(the_headers_are_clean_in_every_language),
        CASE(generics_take_qualified_pointers_and_survive_the_programs_macros),
        CASE(a_generic_explains_a_wrong_type),
        CASE(deprecation_warnings_come_when_asked_for),
        CASE(every_declared_routine_is_exported_under_both_names_and_no_other_is),
        CASE(a_profiler_sees_the_programs_calls_and_no_others),
        CASE(generics_take_compound_literals),
    };
    return RUN_CASES(cases);
}
