/* An installation under an awkward path, and users' build systems on top of it. `make distcheck`
 * covers building one from the tarball. */
#include "shmemu.h"
#include "tests/support/harness.h"

/* The products are built already, perhaps with flags that this make would not know. */
#define MAKE "make --silent --old-file=all BUILD=\"$BUILD\" "
#define PREFIX "\"$SCRATCH/é prefix\""

/* Runs commands among fresh copies of the test programs, with the installation's tools. */
static const char *as_user(const char *commands)
{
    run_cleanly("[ -d " PREFIX " ] || " MAKE "install PREFIX=" PREFIX);
    return run_cleanly("set -e; prefix=" PREFIX "; work=$(mktemp -d -p \"$SCRATCH\"); "
                       "cp -r tests/tools/programs/* \"$work\"; cd \"$work\"; "
                       "export PATH=\"$prefix/bin:${PATH#*:}\"; unset CC CFLAGS LDFLAGS; %s",
                       commands);
}

TEST(an_installation_needs_nothing_of_the_build)
{
    const char *out = as_user("oshcc ring.c -o ring; oshrun -np 3 ./ring; ldd ring");
    assert_contains(out, "ring of 3");
    assert_contains(out, "é prefix/lib/libshmemu.so.0");
}

TEST(an_installation_can_be_moved_and_linked_to)
{
    assert_string_equal(as_user("cp -a \"$prefix\" a,b; ln -s a,b/bin/oshcc my-cc; "
                                "./my-cc ring.c -o ring; a,b/bin/oshrun -np 2 ./ring; "
                                "ldd ring | grep -c a,b/lib"),
                        "ring of 2\n1\n");
}

TEST(mpi_shadows_no_other_until_it_is_chosen)
{
    assert_string_equal(as_user("find \"$prefix\"/{bin,include,lib,share/man/man1} -maxdepth 1 "
                                "-name '*mpi*' -printf %f"),
                        "");
    assert_string_equal(as_user("PATH=$prefix/lib/shmemu/bin:$PATH; mpicxx -x c++ ranks.c; "
                                "mpirun -np 3 ./a.out"),
                        "3 ranks\n");
}

TEST(pkg_config_is_enough_for_a_plain_compiler)
{
    /* pkgconf escapes every byte of an accent; eval mends that. */
    assert_string_equal(as_user("export PKG_CONFIG_PATH=$prefix/lib/pkgconfig; "
                                "pkg-config --modversion shmemu; "
                                "eval cc ring.c \"$(pkg-config --cflags --libs shmemu)\"; "
                                "oshrun -np 3 ./a.out"),
                        SHMEMU_VERSION "\nring of 3\n");
}

TEST(a_plain_compiler_can_link_oshmem)
{
    assert_string_equal(as_user("cc ring.c -I\"$prefix/include\" -L\"$prefix/lib\" -loshmem "
                                "-Wl,-rpath,\"$prefix/lib\"; oshrun -np 3 ./a.out"),
                        "ring of 3\n");
}

TEST(a_library_that_calls_nothing_of_ours_is_still_private)
{
    assert_string_equal(
        as_user(
            "export PKG_CONFIG_PATH=$prefix/lib/pkgconfig; "
            "echo 'static int count; int next(void) { return ++count; }' > next.c; "
            "echo 'int next(void); int main(void) { return next() - 1; }' > main.c; "
            "for way in oshcc \"cc $(pkg-config --libs shmemu)\" 'cc -L\"$prefix/lib\" -loshmem'; "
            "do "
            "eval \"${way%%cc*}cc -fPIC -shared -Wl,--as-needed next.c -o next.so ${way#*cc}\"; "
            "oshcc main.c ./next.so; oshrun -np 3 ./a.out; echo private; done"),
        "private\nprivate\nprivate\n");
}

TEST(make_and_autoconf_take_the_wrapper)
{
    assert_string_equal(as_user("make -s CC=oshcc ring; oshrun -np 2 ./ring"), "ring of 2\n");
    assert_string_equal(as_user("autoconf; ./configure -q CC=oshcc; oshrun -np 2 ./ring"),
                        "ring of 2\n");
}

TEST(cmake_takes_the_wrapper)
{
    assert_contains(as_user("CC=oshcc cmake .; make; oshrun -np 2 ./ring"), "ring of 2");
}

TEST(cmake_finds_mpi_and_its_launcher)
{
    const char *out = as_user("cmake -DMPI_HOME=\"$prefix/lib/shmemu\" .; make run; "
                              "grep ^MPIEXEC_EXECUTABLE CMakeCache.txt");
    assert_contains(out, "3 ranks");
    assert_contains(out, "lib/shmemu/bin/mpiexec");
}

TEST(cmake_finds_all_of_fortran)
{
    assert_string_equal(
        as_user("cd fortran; cmake -DMPI_HOME=\"$prefix/lib/shmemu\" . >log; make >log; "
                "oshrun -np 2 ./total"),
        "2 ranks\n2 ranks\n");
}

TEST(the_manual_page_has_the_options_and_variables)
{
    const char *page = as_user("cat \"$prefix\"/share/man/man1/{oshrun,oshc++}.1");
    assert_contains(page, ".TP\n.B \\-\\-timeout SECONDS\nafter so long");
    assert_contains(page, ".TP\n.B SHMEM_SYMMETRIC_SIZE\n");
    assert_contains(page, "SHMEMU_CXX");
    assert_lacks(page, "@");
}

TEST(staging_and_uninstalling_touch_only_our_files)
{
#define STAGED " PREFIX=/opt/x DESTDIR=\"$SCRATCH/stage\" >/dev/null; "
    assert_string_equal(
        run_cleanly("set -e; root=$SCRATCH/stage/opt/x; mkdir -p \"$root/bin\"; "
                    "touch \"$root/bin/theirs\"; " MAKE "install" STAGED
                    "head -n 1 \"$root/lib/pkgconfig/shmemu.pc\"; " MAKE "uninstall" STAGED
                    "find \"$root\" ! -type d -printf %%P -o -name 'shmemu' -print"),
        "prefix=/opt/x\nbin/theirs");
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(an_installation_needs_nothing_of_the_build),
        CASE(an_installation_can_be_moved_and_linked_to),
        CASE(mpi_shadows_no_other_until_it_is_chosen),
        CASE(pkg_config_is_enough_for_a_plain_compiler),
        CASE(a_plain_compiler_can_link_oshmem),
        CASE(a_library_that_calls_nothing_of_ours_is_still_private),
        CASE(make_and_autoconf_take_the_wrapper),
        CASE(cmake_takes_the_wrapper),
        CASE(cmake_finds_mpi_and_its_launcher),
        CASE(cmake_finds_all_of_fortran),
        CASE(the_manual_page_has_the_options_and_variables),
        CASE(staging_and_uninstalling_touch_only_our_files),
    };
    return RUN_CASES(cases);
}
