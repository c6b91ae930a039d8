/* Build systems that do not go through a wrapper, on a machine with another MPI, and with a
 * compiler that is not position-independent by default. Each builds a program and a shared library.
 */
#include "tests/support/harness.h"

/* The other MPI is a mock, whose header stops any compilation that takes it. */
static const char prepare[] =
    "set -e; work=$(mktemp -d -p \"$SCRATCH\"); cp tests/tools/programs/project/* \"$work\"; "
    "cd \"$work\"; unset CC CXX CFLAGS CXXFLAGS LDFLAGS; own=$BUILD/lib/shmemu; "
    "for name in gcc clang; do "
    "printf '#!/bin/sh\\nexec %s -fno-pie %s \"$@\"\\n' $name "
    "\"$([ $name = clang ] && echo -Qunused-arguments) -no-pie\" >fixed-$name; done; "
    "chmod +x fixed-*; "
    "mkdir other; echo '#error the other MPI' >other/mpi.h; touch other/mpi-ext.h; "
    "cc -shared -fPIC -xc <(echo 'int PMPI_Init(void) { return 1; }') -o other/libmpi.so; "
    "for name in ompi-c mpich; do printf 'Name: other\\nDescription: other\\nVersion: 4.1\\n"
    "Cflags: -I%s\\nLibs: -L%s -lmpi\\n' $work/other $work/other >other/$name.pc; done; "
    "export PKG_CONFIG_PATH=$work/other";

/* The commands must leave out/user. */
static void assert_builds(const char *commands)
{
    struct result result =
        run("%s; { %s; } >&2; readelf -h out/user | grep -o 'DYN'; oshrun -np 3 out/user", prepare,
            commands);
    assert_status(result, 0);
    assert_string_equal(result.out, "DYN\n3 ranks, 3 with their own globals\n");
    assert_lacks(result.err, "warning");

    result = run("cd \"$(ls -dt \"$SCRATCH\"/tmp.* | head -1)\" && oshrun out/user fail");
    assert_finding(result, "bad-pe", "at user.c:");
}

#define CMAKE "cmake -B out -DCMAKE_BUILD_TYPE=Release -DMPI_HOME=\"$own\"; cmake --build out"
#define MESON "meson setup out; ninja -j1 -C out"
/* Which way Meson tries first depends on its version. */
#define BY_PKG_CONFIG "sed -i \"s/language:/method: 'pkg-config', &/\" meson.build; "
#define CHOOSE "export PATH=$own/bin:$PATH; "

TEST(cmake_finds_mpi)
{
    assert_builds(CMAKE);
}

TEST(cmake_with_a_compiler_for_fixed_addresses)
{
    assert_builds("export CC=$PWD/fixed-gcc; " CMAKE "; oshrun -np 2 out/user_of_variables");
    assert_builds("export CC=$PWD/fixed-clang; " CMAKE);
    assert_builds(
        "mkdir 'é x'; cp -a \"$BUILD\"/{bin,include,lib} 'é x'; own=\"$PWD/é x/lib/shmemu\"; "
        "export CC=$PWD/fixed-gcc; " CMAKE);
}

TEST(only_cmake_gets_its_spelling_of_flags)
{
    assert_lacks(run_cleanly("MPICH_CC=gcc mpicc -showme:compile; mpicc -showme:link"), ";");
}

TEST(meson_takes_the_mpi_that_is_first_on_the_path)
{
    assert_builds(CHOOSE MESON);
    assert_builds(CHOOSE BY_PKG_CONFIG
                  "CC=$PWD/fixed-gcc meson setup --buildtype=release out; ninja -j1 -C out");
}

TEST(meson_takes_the_wrapper_as_its_compiler)
{
    assert_builds(BY_PKG_CONFIG "CC=mpicc " MESON "; grep -q other/libmpi.so out/build.ninja");
}

TEST(pkg_config_serves_any_compiler)
{
    const char *const compilers[] = {"./fixed-gcc", "clang"};
    for (size_t i = 0; i < COUNT_OF(compilers); i++)
        assert_builds(case_text(CHOOSE "flags=$(pkg-config --cflags --libs mpich); mkdir out; "
                                       "%s -Werror -shared part.c $flags -o out/part.so; "
                                       "%s -Werror user.c $PWD/out/part.so $flags -o out/user",
                                compilers[i], compilers[i]));
}

TEST(pkg_config_leaves_other_packages_and_a_chosen_mpi_alone)
{
    assert_string_equal(
        run_cleanly(
            "%s; " CHOOSE "cp other/mpich.pc other/hdf.pc; pkg-config --modversion hdf; "
            "cp fixed-gcc other/mpicc; mkdir -p second/lib/shmemu/bin; "
            "cp \"$own/bin/pkg-config\" second/lib/shmemu/bin; "
            "PATH=$PWD/other:$PWD/second/lib/shmemu/bin:$PATH pkg-config --modversion mpich",
            prepare),
        "4.1\n4.1\n");
}

TEST(a_projects_own_header_and_library_keep_their_names)
{
    assert_string_equal(
        run_cleanly("set -e; cd \"$SCRATCH\"; mkdir stubs; echo 'int stub;' >stubs/mpi.h; "
                    "echo '#include <mpi.h>' >stub.c; "
                    "mpicc -shared -I stubs stub.c -o \"$PWD/libmpi.so\"; "
                    "nm -D libmpi.so | grep -ow stub"),
        "stub\n");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(cmake_finds_mpi),
        CASE(cmake_with_a_compiler_for_fixed_addresses),
        CASE(only_cmake_gets_its_spelling_of_flags),
        CASE(meson_takes_the_mpi_that_is_first_on_the_path),
        CASE(meson_takes_the_wrapper_as_its_compiler),
        CASE(pkg_config_serves_any_compiler),
        CASE(pkg_config_leaves_other_packages_and_a_chosen_mpi_alone),
        CASE(a_projects_own_header_and_library_keep_their_names),
    };
    return RUN_CASES(cases);
}
