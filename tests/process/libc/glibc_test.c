/* Each scenario must print the same as a job that it prints as separate processes. */
#include "tests/support/harness.h"

#define PROGRAMS "tests/process/programs/"

/* Without the wrapper. The libraries come before the source, so they must be kept. */
#define BY_HAND " -I$BUILD/include -L$BUILD/lib -Wl,-rpath,$BUILD/lib,--no-as-needed -loshmem"

struct builds {
    const char *wrapper, *compiler, *source;
};

static const struct builds plain = {"oshcc -fopenmp", "cc -fopenmp -DAS_PROCESSES",
                                    PROGRAMS "libc.c"};

static void compare(struct builds builds, int npes, const char *arguments)
{
    struct result expected =
        run("for pe in $(seq 0 %d); do PE=$pe %s %s; status=${status:-$?}; done; exit $status",
            npes - 1, build(builds.compiler, builds.source), arguments);
    struct result job = run("oshrun --ordered-output -np %d %s %s", npes,
                            build(builds.wrapper, builds.source), arguments);
    assert_true(expected.out[0]);
    assert_string_equal(job.err, expected.err);
    assert_string_equal(job.out, expected.out);
    assert_status(job, expected.status);
}

TEST(random_numbers_are_private)
{
    compare(plain, 4, "generators");
}

TEST(static_buffers_are_private)
{
    compare(plain, 4, "buffers");
}

TEST(each_pe_reads_its_own_options)
{
    compare(plain, 4, "options one -ab -n 3 two --si=4 -z -- -a");
}

TEST(argp_parses_and_exits_for_one_pe)
{
    compare(plain, 3, "parser -n 4");
    compare(plain, 3, "parser --version");
    compare(plain, 3, "parser --help");
    compare(plain, 3, "parser -x this");
}

TEST(every_way_out_ends_one_pe)
{
    compare(plain, 7, "endings");
}

TEST(streams_are_redirected_and_closed_privately)
{
    compare(plain, 4, "redirection");
    compare(plain, 3, "descriptors");
}

TEST(wide_characters_are_printed)
{
    compare(plain, 3, "wide");
}

TEST(a_child_is_a_real_process)
{
    compare(plain, 4, "children");
}

TEST(a_signal_runs_the_handler_of_its_pe)
{
    compare(plain, 4, "signals");
}

TEST(threads_belong_to_their_pe)
{
    compare(plain, 3, "threads");
}

/* Without -fPIC, stdout and optind are moved into the executable. */
TEST(fortified_code_built_without_the_wrapper_does_the_same)
{
    struct builds builds = plain;
    builds.wrapper = "cc -O2 -D_FORTIFY_SOURCE=2 -fopenmp" BY_HAND;
    compare(builds, 3, "options -z -n 3 two");
    compare(builds, 3, "redirection");
    compare(builds, 3, "wide");
    compare(builds, 7, "endings");
}

TEST(cpp_has_private_streams_and_statics)
{
    const struct builds builds = {"oshc++", "c++ -DAS_PROCESSES", PROGRAMS "streams.cpp"};
    compare(builds, 3, "objects");
    compare(builds, 3, "formats");
}

/* Its constructor builds the program's std::cout. */
TEST(so_has_cpp_beside_an_ordinary_cpp_library)
{
    const struct builds builds = {"oshc++ -Wl,--no-as-needed $SCRATCH/plain.so",
                                  "c++ -DAS_PROCESSES", PROGRAMS "streams.cpp"};
    run_cleanly("c++ -shared -fPIC -xc++ - -o $SCRATCH/plain.so <<END\n#include <iostream>\nEND");
    compare(builds, 3, "objects");
    compare(builds, 3, "formats");
}

TEST(so_has_cpp_with_the_shared_library)
{
    struct builds builds = {"c++" BY_HAND, "c++ -DAS_PROCESSES", PROGRAMS "streams.cpp"};
    compare(builds, 3, "objects");
    compare(builds, 3, "formats");

    run_cleanly("c++ -shared -fPIC -xc++ - -o $SCRATCH/other.so <<END\n#include <iostream>\nEND");
    builds.wrapper = "c++" BY_HAND " $SCRATCH/other.so";
    compare(builds, 3, "formats");
}

TEST(a_wrapper_of_libc_sees_its_own_pes_calls_and_none_of_ours)
{
    run_cleanly("cc -shared -fPIC " PROGRAMS "interposer.c -o $SCRATCH/interposer.so");
    assert_string_equal(run_cleanly("oshrun --ordered-output --trace $SCRATCH/trace.json -np 2 env "
                                    "LD_PRELOAD=$SCRATCH/interposer.so %s row write",
                                    build("oshcc", PROGRAMS "io.c")),
                        "0 0 (2)1 1 (2)");
    assert_string_equal(run_cleanly("oshrun --ordered-output -np 2 %s row write",
                                    build("oshcc", PROGRAMS "io.c " PROGRAMS "interposer.c")),
                        "0 0 (2)1 1 (2)");
}

TEST(libcs_debugging_allocator_serves_every_copy)
{
    run_cleanly(
        "oshrun -np 2 env LD_PRELOAD=libc_malloc_debug.so.0 MALLOC_CHECK_=3 %s objects 2>&1",
        build("oshc++", PROGRAMS "streams.cpp"));
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(random_numbers_are_private),
        CASE(static_buffers_are_private),
        CASE(each_pe_reads_its_own_options),
        CASE(argp_parses_and_exits_for_one_pe),
        CASE(every_way_out_ends_one_pe),
        CASE(streams_are_redirected_and_closed_privately),
        CASE(wide_characters_are_printed),
        CASE(a_child_is_a_real_process),
        CASE(a_signal_runs_the_handler_of_its_pe),
        CASE(a_wrapper_of_libc_sees_its_own_pes_calls_and_none_of_ours),
        CASE(libcs_debugging_allocator_serves_every_copy),
        CASE(threads_belong_to_their_pe),
        CASE(fortified_code_built_without_the_wrapper_does_the_same),
        CASE(cpp_has_private_streams_and_statics),
        CASE(so_has_cpp_beside_an_ordinary_cpp_library),
        CASE(so_has_cpp_with_the_shared_library),
    };
    return RUN_CASES(cases);
}
