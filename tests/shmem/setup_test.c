#include "tests/shmem/jobs.h"

#include <stdlib.h>
#include <string.h>

static bool is_initialized(void)
{
    int answer;
    shmem_query_initialized(&answer);
    return answer;
}

static int nest_and_repeat(void *unused)
{
    (void)unused;
    for (int life = 0; life < 3; life++) {
        int level;
        EXPECT(!is_initialized());
        shmem_query_thread(&level);
        EXPECT(level == SHMEM_THREAD_SINGLE);
        EXPECT(shmem_init_thread(SHMEM_THREAD_FUNNELED, &level) == 0);
        EXPECT(level == SHMEM_THREAD_FUNNELED);
        shmem_init();
        shmem_query_thread(&level);
        EXPECT(level == SHMEM_THREAD_MULTIPLE);
        int *block = shmem_calloc(1, sizeof *block);
        shmem_int_atomic_inc(block, 0);
        shmem_finalize();
        EXPECT(is_initialized() && shmem_int_g(block, 0) == shmem_n_pes());
        shmem_finalize();
    }
    return 0;
}

TEST(inits_nest_and_the_library_starts_again)
{
    assert_pes_succeed(4, nest_and_repeat, NULL);
}

PE_TEST(queries_answer_without_a_finding)
{
    int major, minor, *block = shmalloc(sizeof *block);
    char name[SHMEM_MAX_NAME_LEN];
    shmem_info_get_version(&major, &minor);
    shmem_info_get_name(name);
    EXPECT(major == 1 && minor == 6 && strcmp(name, SHMEM_VENDOR_STRING) == 0);
    EXPECT(_my_pe() == me && _num_pes() == npes && shmem_team_n_pes(SHMEM_TEAM_SHARED) == npes);
    EXPECT(shmem_pe_accessible(npes - 1) && !shmem_pe_accessible(npes) && !shmem_pe_accessible(-1));
    EXPECT(shmem_addr_accessible(block, 0) && !shmem_addr_accessible(&major, 0));
    EXPECT(shmem_ptr(block, me) == block && !shmem_ptr(&major, 0));
    shfree(block);
}

static int call_too_early(void *unused)
{
    (void)unused;
    return shmem_my_pe();
}

static int exit_too_early(void *unused)
{
    (void)unused;
    shmem_global_exit(3);
}

static int call_too_late(void *is_harmless)
{
    shmem_init();
    long *word = shmem_malloc(sizeof *word);
    shmem_finalize();
    if (is_harmless)
        return shmem_n_pes() != 2;
    shmem_long_p(word, 1, 0);
    return 0;
}

TEST(calls_outside_the_librarys_life_are_findings)
{
    assert_finding(run_pes(2, call_too_early, NULL), "not-initialized", "before shmem_init");
    assert_finding(run_pes(2, exit_too_early, NULL), "not-initialized", "shmem_global_exit");
    assert_finding(run_pes(2, call_too_late, NULL), "not-initialized", "after shmem_finalize");
    struct result result = run_pes(2, call_too_late, "");
    assert_status(result, 0);
    assert_contains(result.err, "warning[not-initialized]");
}

static struct result run_with(const char *variable, int (*body)(void *))
{
    setenv(variable, "1", 1);
    struct result result = run_pes(3, body, NULL);
    unsetenv(variable);
    assert_status(result, 0);
    return result;
}

TEST(the_standards_variables_print_once)
{
    const char *version = run_with("SMA_VERSION", nest_and_repeat).out;
    assert_contains(version, "OpenSHMEM 1.6");
    assert_string_equal(strchr(version, '\n'), "\n");
    assert_contains(run_with("SHMEM_INFO", nest_and_repeat).out, "SHMEM_SYMMETRIC_SIZE");
    assert_contains(run_with("SHMEM_DEBUG", nest_and_repeat).err, "shmemu: debug: PE 2: ");
}

static struct result run_scenario(int npes, const char *scenario)
{
    return run("oshrun -np %d %s %s", npes, build("oshcc -O2", "tests/shmem/programs/globals.c"),
               scenario);
}

TEST(globals_statics_and_constants_are_symmetric)
{
    struct result result = run_scenario(5, "read");
    assert_clean(result);
    assert_string_equal(result.out, "104 7 4\n");
}

TEST(a_constant_cannot_be_written)
{
    assert_finding(run_scenario(2, "write-constant"), "not-symmetric", "cannot be const");
}

TEST(running_off_the_globals_is_refused)
{
    assert_finding(run_scenario(2, "overrun"), "out-of-bounds", "runs past the end of initialized");
}

TEST(an_old_program_needs_no_finalize_and_its_memory_stays)
{
    struct result result = run_scenario(3, "outlive");
    assert_clean(result);
    assert_string_equal(result.out, "102\n");
}

TEST(a_global_exit_ends_pes_in_a_barrier_and_keeps_their_output)
{
    struct result result = run_scenario(4, "global-exit");
    assert_status(result, 9);
    assert_contains(result.out, "unfinished 0");
    assert_contains(result.out, "unfinished 3");
    assert_lacks(result.out, "passed");
}

TEST(a_thousand_pes_run)
{
    assert_string_equal(run_cleanly("oshrun -np 1024 %s", build("oshcc -O2", "bench/launch.c")),
                        "1024 PEs\n");
}

TEST(a_collect_that_overruns_a_global_names_it)
{
    static const char *const commands[][2] = {
        {"", "collect"}, {"", "fcollect"}, {"--check", "collect"}, {"--chaos=1", "collect"}};
    for (size_t index = 0; index < COUNT_OF(commands); index++) {
        struct result result =
            run("oshrun -np 12 %s %s %s", commands[index][0],
                build("oshcc -O2", "tests/shmem/programs/globals.c"), commands[index][1]);
        assert_finding(result, "out-of-bounds", "collect runs past the end of all\n  PEs 0-11 at ");
        assert_contains(result.err, "(32768 bytes, declared at globals.c:");
        assert_lacks(result.out, "passed");
    }
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(inits_nest_and_the_library_starts_again),
        CASE(queries_answer_without_a_finding),
        CASE(calls_outside_the_librarys_life_are_findings),
        CASE(the_standards_variables_print_once),
        CASE(globals_statics_and_constants_are_symmetric),
        CASE(a_constant_cannot_be_written),
        CASE(running_off_the_globals_is_refused),
        CASE(an_old_program_needs_no_finalize_and_its_memory_stays),
        CASE(a_global_exit_ends_pes_in_a_barrier_and_keeps_their_output),
        CASE(a_thousand_pes_run),
        CASE(a_collect_that_overruns_a_global_names_it),
    };
    return RUN_CASES(cases);
}
