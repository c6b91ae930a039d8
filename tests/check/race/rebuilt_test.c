/* Programs built with `oshcc --check`, and what findings say. */
#include "tests/support/harness.h"
#include "tests/support/marks.h"

#define ACCESSES "tests/check/race/programs/accesses.c"
#define THREADS "tests/check/race/programs/threads.c"
#define LIBRARY "tests/check/race/programs/threaded_library.c"
#define WITH_GCC "oshcc --check -O2"
#define WITH_CLANG "SHMEMU_CC=clang oshcc --check -O2"

static const char *const thread_scenarios[] = {
    "mutex",           "rwlock",       "mtx",          "once",
    "semaphore",       "barrier",      "atomic",       "fence",
    "condition",       "join",         "clockjoin",    "sections",
    "sections_nowait", "omp_critical", "omp_lock",     "omp_ordered",
    "omp_for",         "task_wait",    "task_depend",  "task_group",
    "task_undeferred", "task_loop",    "task_private",
};

static struct result check(const char *program, const char *arguments)
{
    return run("oshrun -np 2 --check %s %s", program, arguments);
}

static void assert_passes_when_mended(const char *program, const char *scenario)
{
    struct result result = run("oshrun -np 2 --check %s %s mended", program, scenario);
    if (result.status || *result.err)
        fail_msg("%s ends with %d:\n%s", scenario, result.status, result.err);
}

static void assert_races_unless_mended(const char *program, const char *scenario, const char *part)
{
    struct result result = check(program, scenario);
    if (!result.status)
        fail_msg("the race in %s is not found", scenario);
    assert_finding(result, "race", part);
    assert_passes_when_mended(program, scenario);
}

static void assert_accesses_are_seen(const char *program)
{
    static const char *const expected[][2] = {
        {"load_after", "a load"},
        {"load_before", "a load"},
        {"clear", "memset"},
        {"copy", "memcpy"},
        {"string", "strcpy"},
        {"stack_buffer", "shmem_quiet between lines"},
        {"freed_buffer", "free"},
        {"pointer", "counts[3]"},
        {"store_after_put", "counts[0]"},
        {"release_after_put", "counts[0]"},
        {"release_fence", "counts[0]"},
        {"acquire_fence", "counts[0]"},
        {"window_flag", "counts[0]"},
        {"destination", "shmem_team_sync"},
    };
    for (size_t index = 0; index < COUNT_OF(expected); index++)
        assert_races_unless_mended(program, expected[index][0], expected[index][1]);
    assert_passes_when_mended(program, "pointer_flag");
#ifdef __x86_64__
    assert_races_unless_mended(program, "returned_frame", "needs shmem_quiet before it returns");
#endif
}

TEST(gcc_shows_the_programs_accesses)
{
    assert_accesses_are_seen(build(WITH_GCC, ACCESSES));
}

TEST(clang_shows_them_too)
{
    assert_accesses_are_seen(build(WITH_CLANG, ACCESSES));
}

static const char *line_marked(const char *mark)
{
    return marked("", ACCESSES, mark, "");
}

TEST(a_finding_names_both_lines_and_the_element)
{
    struct result result = check(build(WITH_GCC, ACCESSES), "load_after");
    assert_finding(result, "race", "cells[2].mass, in the memory of PE 1");
    assert_contains(result.err, line_marked("put_mass"));
    assert_contains(result.err, line_marked("load_after"));
    assert_contains(result.err, "shmem_double_p writes it");
}

TEST(a_pair_of_lines_is_reported_once)
{
    struct result result = run("oshrun -np 8 --check %s many_times", build(WITH_GCC, ACCESSES));
    assert_finding(result, "race", "counts[");
    assert_int_equal(occurrences(result.err, "error[race]"), 1);
}

TEST(a_race_is_reported_whatever_follows)
{
    const char *program = build(WITH_GCC, ACCESSES);
    struct result result = check(program, "then_hang");
    assert_finding(result, "race", "memset");
    assert_contains(result.err, "error[deadlock]");
    assert_finding(check(program, "then_fail"), "race", "memset");
}

TEST(either_side_can_be_suppressed)
{
    const char *program = build(WITH_GCC, ACCESSES);
    const char *command = "oshrun -np 2 --check --suppress";
    assert_clean(run("%s put_mass %s load_after", command, program));
    assert_clean(run("%s %s %s load_after", command, line_marked("load_after"), program));
    assert_finding(run("%s string %s load_after", command, program), "race", "a load");
}

TEST(a_suppression_that_matched_nothing_is_named)
{
    const char *program = build(WITH_GCC, ACCESSES);
    const char *command =
        "printf 'put_mass\\r\\nput_*\\n%s:3 # the other side\\n%s' >\"$SCRATCH/list\"; "
        "oshrun -np 2 %s --suppress-file \"$SCRATCH/list\" %s load_after";
    const char *line = line_marked("load_after");
    assert_clean(run(command, line, "", "--check", program));
    assert_clean(run(command, line, "gone", "", program));

    struct result result =
        run(command, line, "shared-state, other main", "--check --suppress MAIN", program);
    assert_status(result, 0);
    assert_int_equal(occurrences(result.err, "shmemu: "), 3);
    assert_contains(result.err, "the suppression \"MAIN\" matched no finding\n");
    assert_contains(result.err, "\"shared-state\" matched no");
    assert_contains(result.err, "\"other main\" matched no");
    assert_finding(run("oshrun -np 2 --check --suppress accesses.c %s load_after", program), "race",
                   "\"accesses.c\" matched no");
}

TEST(it_runs_as_usual_without_the_flag)
{
    assert_clean(run("oshrun -np 2 %s load_after", build(WITH_GCC, ACCESSES)));
    assert_clean(run("oshrun -np 2 %s task_private", build(WITH_GCC " -fopenmp", THREADS)));
}

TEST(objects_link_later_with_no_sanitizer_runtime)
{
    run_cleanly("oshcc --check -c " ACCESSES
                " -o $SCRATCH/a.o && oshcc --check $SCRATCH/a.o -o $SCRATCH/a");
    assert_races_unless_mended("$SCRATCH/a", "stack_buffer", "fetched[1]");
    assert_lacks(run_cleanly("readelf -d --dyn-syms $SCRATCH/a"), "tsan");
    assert_contains(run("oshcc --check -fsanitize=address " ACCESSES).err, "cannot be combined");
}

TEST(threads_sections_and_tasks_are_followed)
{
    const char *program = build(WITH_GCC " -fopenmp", THREADS);
    for (size_t index = 0; index < COUNT_OF(thread_scenarios); index++)
        assert_races_unless_mended(program, thread_scenarios[index], "shmem_long_get_nbi");
}

TEST(unseen_synchronization_raises_no_alarm)
{
    const char *plain = build("oshcc -fopenmp", THREADS);
    const char *with_libomp = build(WITH_CLANG " -fopenmp", THREADS);
    for (size_t index = 0; index < COUNT_OF(thread_scenarios); index++) {
        assert_passes_when_mended(plain, thread_scenarios[index]);
        assert_passes_when_mended(with_libomp, thread_scenarios[index]);
    }
}

TEST(cxx_is_followed)
{
    const char *program = build("oshc++ --check", "tests/check/race/programs/standard_library.cpp");
    assert_races_unless_mended(program, "", "source[0]");
}

TEST(a_shared_library_may_start_threads)
{
    static const char *const compilers[] = {"oshcc", "oshcc --check"};
    for (size_t index = 0; index < COUNT_OF(compilers); index++) {
        run_cleanly("%s -shared -DLIBRARY " LIBRARY " -o $SCRATCH/threads.so", compilers[index]);
        run_cleanly("oshcc --check " LIBRARY " $SCRATCH/threads.so -o $SCRATCH/user");
        run_cleanly("oshrun -np 2 --check $SCRATCH/user");
    }
}

/* A built program does not start if one of the names that its hooks use is gone. */
TEST(the_library_keeps_the_names_that_built_programs_use)
{
    static const char *const names[] = {
        "acquire", "after_atomic", "before_atomic", "begin_strand", "end_strand",  "expect_threads",
        "fence",   "forget",       "free",          "grooves",      "load",        "merge_threads",
        "range",   "recycle",      "release",       "store",        "thread_slot",
    };
    const char *exported =
        run_cleanly("nm -D --defined-only -j \"$BUILD/lib/libshmemu.so\" | grep shmemu_check_");
    for (size_t index = 0; index < COUNT_OF(names); index++)
        assert_contains(exported, case_text("shmemu_check_%s\n", names[index]));
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(gcc_shows_the_programs_accesses),
        CASE(clang_shows_them_too),
        CASE(a_finding_names_both_lines_and_the_element),
        CASE(a_pair_of_lines_is_reported_once),
        CASE(a_race_is_reported_whatever_follows),
        CASE(either_side_can_be_suppressed),
        CASE(a_suppression_that_matched_nothing_is_named),
        CASE(it_runs_as_usual_without_the_flag),
        CASE(objects_link_later_with_no_sanitizer_runtime),
        CASE(threads_sections_and_tasks_are_followed),
        CASE(unseen_synchronization_raises_no_alarm),
        CASE(cxx_is_followed),
        CASE(a_shared_library_may_start_threads),
        CASE(the_library_keeps_the_names_that_built_programs_use),
    };
    return RUN_CASES(cases);
}
