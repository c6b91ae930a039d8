#include "core/symbols/authorship.h"

#include "tests/support/harness.h"
#include "tests/support/marks.h"

static const char source[] = "tests/core/programs/library_frames.cpp";

/* With no module, it is in the program. */
static bool is_users(const char *module, const char *path, const char *function)
{
    struct location location = {.path = path,
                                .file = path,
                                .function = function,
                                .module = module ? module : "libm.so.demo",
                                .is_in_program = !module};
    judge_authorship(&location, location.module);
    assert_true(location.is_users || !location.file);
    return location.is_users;
}

TEST(a_toolchain_is_known_under_any_prefix)
{
    static const char *const paths[] = {
        "/build/gcc/libstdc++-v3/libsupc++/vterminate.cc",
        "/build/obj/libgcc/../../libgcc/unwind.inc",
        "/opt/conda/lib/gcc/x86_64-conda-linux-gnu/15.2.0/include/c++/bits/stl_algobase.h",
        "/opt/conda/x86_64-conda-linux-gnu/sysroot/usr/include/stdlib.h",
        "/opt/spack/gcc-13/lib/gcc/x86_64-pc-linux-gnu/13/include/emmintrin.h",
        "/opt/llvm/lib/clang/18/include/xmmintrin.h",
        "/opt/llvm/include/c++/v1/vector",
        "/src/shmemu/check/race/hooks/openmp_scopes.c",
    };
    for (size_t index = 0; index < COUNT_OF(paths); index++)
        assert_false(is_users(NULL, paths[index], "function"));
    assert_false(is_users("libc.so.6", "./nptl/pthread_kill.c", "raise"));
    assert_false(is_users("libstdc++.so.6.0.34", "/build/throw.cc", "throw_it"));
    assert_false(is_users(NULL, NULL, "std::terminate"));
}

TEST(the_users_code_is_theirs_wherever_it_is)
{
    assert_true(is_users(NULL, "/home/ana/include/shmem_helpers.h", "exchange"));
    assert_true(is_users(NULL, "/usr/lib/course/examples/ring.c", "main"));
    assert_true(is_users(NULL, "/home/ana/point.h", "std::hash<point>::operator()"));
    assert_true(is_users("libcomm.so", "/home/ana/comm.c", "exchange"));
    assert_true(is_users(NULL, NULL, "exchange"));
}

static const char *report_of(const char *flags, const char *options, const char *name)
{
    const char *compiler = case_text("oshc++ -fopenmp -fdebug-prefix-map=/usr=/opt/kit %s", flags);
    const char *report =
        run("exec oshrun -np 2 %s %s %s", options, build(compiler, source), name).err;
    assert_contains(report, marked(" at ", source, name, " in "));
    assert_lacks(report, ".h:");
    assert_lacks(report, ".c:");
    assert_lacks(report, "compile with -g");
    return report;
}

TEST(a_mistake_inside_the_cxx_library_is_shown_at_the_users_line)
{
    static const char *const levels[] = {"-O0 --check", "-O2"};
    for (size_t index = 0; index < COUNT_OF(levels); index++) {
        assert_contains(report_of(levels[index], "", "fill"), "segmentation fault");
        assert_contains(report_of(levels[index], "", "noexcept"), "an exception was not caught");
        assert_contains(report_of(levels[index], "", "deleter"), "shmem_free");
        assert_contains(report_of(levels[index], "", "for_each"), "waits in shmem_set_lock");
    }
    assert_contains(report_of("-O0 --check", "--check", "race"), "error[race]");
}

TEST(a_wait_inside_a_hook_is_shown_at_the_users_line)
{
    assert_contains(report_of("-O0 --check", "--check", "omp"), "waits in omp_set_lock\n");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_toolchain_is_known_under_any_prefix),
        CASE(the_users_code_is_theirs_wherever_it_is),
        CASE(a_mistake_inside_the_cxx_library_is_shown_at_the_users_line),
        CASE(a_wait_inside_a_hook_is_shown_at_the_users_line),
    };
    return RUN_CASES(cases);
}
