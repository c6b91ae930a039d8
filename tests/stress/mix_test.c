/* Seeded jobs that mix every part of both APIs, in search of hangs, lost wake-ups, false findings
 * and processes left behind. A job's number decides its PEs, its modes, whether it is pinned to one
 * core, and its phases. Even ones run inside this test, and so under the sanitizers too. Odd ones
 * are launched, and also use libraries, dlopen, children, wrapper scripts and --explore.
 *
 *     STRESS_JOBS=10000 make test-stress/mix
 *     STRESS_FIRST=4711 STRESS_JOBS=1 make test-stress/mix */
#include "core/system/text_file.h"
#include "tests/stress/job.h"

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { USUAL_JOBS = 160, SCHEDULES = 6 };

static void set_or_clear(const char *variable, bool is_set, uint64_t value)
{
    char text[24];
    snprintf(text, sizeof text, "%ju", (uintmax_t)value);
    assert_int_equal(is_set ? setenv(variable, text, true) : unsetenv(variable), 0);
}

static void set_modes(struct plan plan)
{
    set_or_clear("SHMEMU_CHECK", plan.is_checked, 1);
    set_or_clear("SHMEMU_CHAOS", plan.order == CHAOTIC, plan.seed);
    set_or_clear("SHMEMU_EXPLORE", plan.order == EXPLORED, SCHEDULES);
    set_or_clear("SHMEMU_PPN", plan.order == MODELLED, (uint64_t)plan.pes_per_node);
    setenv("SHMEMU_MACHINE", plan.order == MODELLED ? "slingshot" : "off", true);
}

static const char *launched_command(uint64_t number)
{
    const char *source = "-I. tests/stress/programs/library.c";
    const char *linked = build("oshcc -shared", source),
               *opened = build("oshcc -shared -O1", source);
    const char *program = build(
        "oshcc -I. tests/stress/programs/launched.c",
        case_text("\"$BUILD\"/obj/tests/{stress/{job,*_phases},support/random}.o %s", linked));
    return case_text("%s %ju %s", program, (uintmax_t)number, opened);
}

static const char *part_of_command(uint64_t number, int npes, uint64_t *seed)
{
    enum { HABITS = 4 };
    const char *command = launched_command(number);
    if (random_below(seed, 3) == 0)
        command = case_text("tests/stress/programs/wrapper %d %s", (int)random_below(seed, HABITS),
                            command);
    return case_text("-np %d %s", npes, command);
}

/* Some jobs are given as A : B. */
static const char *launcher_words(uint64_t number, struct plan plan)
{
    int first =
        random_below(&plan.seed, 4) ? 0 : (int)random_below(&plan.seed, (uint64_t)plan.npes);
    const char *rest = part_of_command(number, plan.npes - first, &plan.seed);
    return first ? case_text("%s : %s", part_of_command(number, first, &plan.seed), rest) : rest;
}

/* Each PE prints its number as it ends. */
static struct result launch(uint64_t number, struct plan plan)
{
    struct result result = run("oshrun --ordered-output %s", launcher_words(number, plan));
    const char *expected = "";
    for (int pe = 0; pe < plan.npes; pe++)
        expected = case_text("%s%d\n", expected, pe);
    if (!result.status && strcmp(result.out, expected) != 0)
        fail_msg("job %ju prints:\n%s%s", (uintmax_t)number, result.out, result.err);
    return result;
}

/* The PEs inherit the calling thread's cores. */
static struct result run_plan(uint64_t number, struct plan plan)
{
    cpu_set_t all, one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    assert_int_equal(sched_getaffinity(0, sizeof all, &all), 0);
    assert_int_equal(sched_setaffinity(0, sizeof all, plan.is_pinned ? &one : &all), 0);
    set_modes(plan);
    struct result result =
        plan.is_launched ? launch(number, plan) : run_pes(plan.npes, run_phases, &plan);
    assert_int_equal(sched_setaffinity(0, sizeof all, &all), 0);
    return result;
}

static uint64_t setting(const char *variable, uint64_t usual)
{
    const char *text = getenv(variable);
    return text ? strtoull(text, NULL, 10) : usual;
}

static bool is_one_message(const char *err, const char *part)
{
    return strstr(err, part) && !strstr(err + 1, "shmemu: ");
}

/* Chaos says once that it cannot replay a job with threads. */
static bool is_quiet(struct plan plan, const char *err)
{
    if (plan.order == MODELLED)
        return strstr(err, " on slingshot, ") && !strstr(err, "warning");
    if (plan.order == EXPLORED)
        return is_one_message(err, "shmemu: explored ") && !strstr(err, "repeat itself");
    return !*err || (plan.order == CHAOTIC && plan.may_start_threads &&
                     is_one_message(err, "starts a thread"));
}

/* This process adopts orphans, so they follow the harness's one child in its list. One that is only
 * on its way out has a while to go. */
static bool leaves_a_process(void)
{
    enum { PATIENCE_MS = 10000 };
    for (int waited = 0;; waited++) {
        char *children = read_text_file("/proc/thread-self/children");
        assert_non_null(children);
        pid_t orphan = (pid_t)strtol(strchrnul(children, ' '), NULL, 10);
        free(children);
        if (!orphan)
            return false;
        if (waited == PATIENCE_MS)
            return kill(orphan, SIGKILL) == 0;
        if (waitpid(orphan, NULL, WNOHANG) == 0)
            usleep(1000);
    }
}

static void run_jobs(bool are_launched)
{
    static const char *const flags[] = {[FREE] = "",
                                        [CHAOTIC] = ", --chaos",
                                        [MODELLED] = ", --machine",
                                        [EXPLORED] = ", --explore"};
    uint64_t first = setting("STRESS_FIRST", 0), end = first + setting("STRESS_JOBS", USUAL_JOBS);
    for (uint64_t number = first; number < end; number++) {
        struct plan plan = plan_for(number);
        if (plan.is_launched != are_launched)
            continue;
        const char *job = case_text("job %ju (%d PEs%s%s%s)", (uintmax_t)number, plan.npes,
                                    plan.is_pinned ? ", pinned" : "",
                                    plan.is_checked ? ", --check" : "", flags[plan.order]);
        harness_begin_step(job);
        struct result result = run_plan(number, plan);
        if (result.status || !is_quiet(plan, result.err))
            fail_msg("%s ends with %d:\n%s", job, result.status, result.err);
        if (are_launched && leaves_a_process())
            fail_msg("%s leaves a process behind", job);
    }
}

TEST(jobs_inside_the_test_match_their_models)
{
    run_jobs(false);
}

TEST(launched_jobs_match_their_models)
{
    launched_command(0);
    assert_int_equal(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    run_jobs(true);
}

int main(void)
{
    const struct CMUnitTest cases[] = {CASE(jobs_inside_the_test_match_their_models),
                                       CASE(launched_jobs_match_their_models)};
    return RUN_CASES(cases);
}
