#include "core/wait.h"
#include "tests/support/harness.h"
#include "tests/support/marks.h"

#include <unistd.h>

static const char source[] = "tests/core/programs/hangs.c";

static struct result run_scenario(int npes, const char *name)
{
    return run("oshrun -np %d %s %s", npes, build("oshcc -O2", source), name);
}

TEST(a_deadlock_names_the_variable_and_groups_the_pes)
{
    struct result result = run_scenario(200, "await");
    assert_finding(result, "deadlock",
                   marked("PEs 0-199 at ", source, "await", " in await_flag()"));
    assert_contains(result.err, "flags[3]");
    assert_int_equal(occurrences(result.err, "waits in"), 1);
}

TEST(pes_at_one_line_are_one_entry_even_with_values_of_their_own)
{
    struct result result = run_scenario(200, "values");
    assert_finding(result, "deadlock", marked("PEs 0-199 at ", source, "values", " "));
    assert_int_equal(occurrences(result.err, " at hangs.c:"), 1);
    assert_contains(
        result.err,
        "PE 3: waits in shmem_int_wait_until for flags[3] (now 0) to be greater than 3");
    assert_int_equal(occurrences(run_scenario(8, "values").err, " at hangs.c:"), 8);
}

TEST(a_deadlock_names_who_has_not_reached_the_barrier)
{
    struct result result = run_scenario(4, "barrier");
    assert_finding(result, "deadlock", marked("PEs 0, 2-3 at ", source, "barrier", " "));
    assert_contains(result.err, "PE 1, which has not reached it");
    assert_contains(result.err, marked("PE 1 at ", source, "await", " "));
}

TEST(a_deadlock_names_who_has_exited)
{
    assert_finding(run_scenario(4, "exit"), "deadlock", "PE 2 has already exited");
}

TEST(a_deadlock_names_the_lock)
{
    assert_finding(run_scenario(2, "lock"), "deadlock", marked("PE 0 at ", source, "lock", " "));
}

TEST(threads_that_wait_for_each_other_count_as_waiting)
{
    struct result result = run_scenario(2, "join");
    assert_finding(result, "deadlock", marked("PEs 0-1 at ", source, "join", " "));
    assert_contains(result.err, "another of its threads waits in shmem_int_wait_until");
    assert_finding(run_scenario(2, "mutex"), "deadlock",
                   marked("PEs 0-1 at ", source, "mutex", " "));
    assert_finding(run_scenario(2, "semaphore"), "deadlock",
                   marked("PEs 0-1 at ", source, "semaphore", " "));
}

TEST(idle_openmp_workers_count_as_waiting)
{
    const char *compilers[] = {"env SHMEMU_CC=gcc oshcc -fopenmp",
                               "env SHMEMU_CC=clang oshcc -fopenmp"};
    for (size_t index = 0; index < COUNT_OF(compilers); index++) {
        struct result result = run("oshrun -np 2 %s openmp", build(compilers[index], source));
        assert_finding(result, "deadlock", marked("PEs 0-1 at ", source, "await", " "));
        assert_lacks(result.err, "another of its threads");
    }
}

TEST(what_may_yet_happen_is_no_deadlock)
{
    const char *names[] = {"sleep", "compute", "timed", "child", "helper", "alarm", "timer"};
    for (size_t index = 0; index < COUNT_OF(names); index++)
        assert_clean(run_scenario(2, names[index]));
    run_cleanly("(sleep 0.3; echo) | oshrun -np 2 %s read", build("oshcc -O2", source));
}

static void assert_shows_three_places(struct result result)
{
    assert_contains(result.err, marked("PE 0 at ", source, "poll", " "));
    assert_contains(result.err, marked("PE 1 at ", source, "sleep", " "));
    assert_contains(result.err, marked("PEs 2-3 at ", source, "await", " "));
    assert_int_equal(occurrences(result.out, "has an unfinished line"), 4);
    assert_lacks(result.out, "woke up");
}

TEST(a_timeout_shows_where_every_pe_is)
{
    struct result result = run("oshrun -np 4 --timeout 1 %s stay", build("oshcc -O2", source));
    assert_status(result, 124);
    assert_contains(result.err, "error[timeout]");
    assert_shows_three_places(result);
}

TEST(a_signal_shows_where_every_pe_is_and_ends_the_job)
{
    const struct {
        const char *name;
        int status;
    } signals[] = {{"INT", 130}, {"TERM", 143}};
    for (size_t index = 0; index < COUNT_OF(signals); index++) {
        struct result result = run("timeout --preserve-status -s %s 1 oshrun -np 4 %s stay",
                                   signals[index].name, build("oshcc -O2", source));
        assert_status(result, signals[index].status);
        assert_contains(result.err, "error[interrupted]");
        assert_shows_three_places(result);
    }
}

/* A model of a job: each PE waits for one other, or for none, before it is done. */
enum { MODEL_PES = 6 };

struct model {
    int awaited[MODEL_PES];
    _Atomic bool is_done[MODEL_PES];
    struct bell bell;
};

struct model_wait {
    struct wait wait;
    _Atomic bool *is_done;
};

static bool is_other_done(const struct wait *wait)
{
    return *CONTAINER_OF(wait, const struct model_wait, wait)->is_done;
}

static void describe_model_wait(const struct wait *wait, FILE *out)
{
    (void)wait;
    fputs("for another", out);
}

static int follow_model(void *argument)
{
    struct model *model = argument;
    int awaited = model->awaited[this_pe->number];
    if (awaited < 0) {
        usleep(60000); /* long enough for the supervisor to look */
    } else {
        struct model_wait wait = {
            {THIS_CALL, is_other_done, describe_model_wait, &model->bell, false},
            &model->is_done[awaited]};
        wait_until_over(&wait.wait);
    }
    model->is_done[this_pe->number] = true;
    bell_ring(&model->bell);
    return 0;
}

static bool has_cycle(const struct model *model)
{
    for (int pe = 0; pe < MODEL_PES; pe++) {
        int at = pe;
        for (int steps = 0; steps < MODEL_PES && at >= 0; steps++)
            at = model->awaited[at];
        if (at >= 0)
            return true;
    }
    return false;
}

TEST(a_deadlock_is_reported_exactly_when_the_waits_form_a_cycle)
{
    uint64_t seed = 4;
    for (int round = 0; round < 16; round++) {
        struct model model = {0};
        for (int pe = 0; pe < MODEL_PES; pe++)
            model.awaited[pe] = (int)random_below(&seed, MODEL_PES + 4) - 4;
        struct result result = run_pes(MODEL_PES, follow_model, &model);
        if (has_cycle(&model))
            assert_finding(result, "deadlock", "waits in follow_model for another");
        else
            assert_clean(result);
    }
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(a_deadlock_names_the_variable_and_groups_the_pes),
        CASE(pes_at_one_line_are_one_entry_even_with_values_of_their_own),
        CASE(a_deadlock_names_who_has_not_reached_the_barrier),
        CASE(a_deadlock_names_who_has_exited),
        CASE(a_deadlock_names_the_lock),
        CASE(threads_that_wait_for_each_other_count_as_waiting),
        CASE(idle_openmp_workers_count_as_waiting),
        CASE(what_may_yet_happen_is_no_deadlock),
        CASE(a_timeout_shows_where_every_pe_is),
        CASE(a_signal_shows_where_every_pe_is_and_ends_the_job),
        CASE(a_deadlock_is_reported_exactly_when_the_waits_form_a_cycle),
    };
    return RUN_CASES(cases);
}
