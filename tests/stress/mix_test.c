/* Seeded jobs that mix every part of both APIs, in search of hangs, lost wake-ups and false
 * findings. A job's number decides its PEs, its modes, whether it is pinned to one core, and its
 * phases. Each phase runs while a message and a collective are pending, and in a job with threads,
 * often beside an MPI phase on a second thread.
 *
 *     STRESS_JOBS=10000 make test-stress/mix
 *     STRESS_FIRST=4711 STRESS_JOBS=1 make test-stress/mix */
#include "tests/stress/phases.h"

#include <pthread.h>
#include <sched.h>
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { USUAL_JOBS = 200, PHASES_PER_JOB = 6 };

struct plan {
    int npes;
    bool is_pinned, is_checked, is_chaotic, is_modelled, may_start_threads;
    uint64_t seed;
};

void dawdle(struct stage *stage)
{
    if (draw_alone(stage, 16 * stage->npes) == 0)
        usleep((useconds_t)draw_alone(stage, 1200));
}

static void (*const mpi_phases[])(struct stage *) = {
    phase_messages,          phase_wildcards,     phase_communicators, phase_early_leavers,
    phase_large_collectives, phase_window_epochs, phase_window_locks};
static void (*const other_phases[])(struct stage *) = {
    phase_transfers, phase_atomics, phase_locks,           phase_token_ring, phase_teams,
    phase_heap,      phase_threads, phase_large_reduction, phase_hybrid};

static void *run_mpi_phase(void *stage)
{
    mpi_phases[draw(stage, COUNT_OF(mpi_phases))](stage);
    return NULL;
}

static void run_phase(struct stage *stage, struct stage *beside)
{
    pthread_t thread;
    bool has_company = stage->may_start_threads && draw(stage, 2);
    if (has_company)
        EXPECT(pthread_create(&thread, NULL, run_mpi_phase, beside) == 0);
    if (draw(stage, 3))
        other_phases[draw(stage, COUNT_OF(other_phases))](stage);
    else
        run_mpi_phase(stage);
    if (has_company)
        pthread_join(thread, NULL);
}

/* Some PEs join the collective before the phase, and some after it. */
static void run_phase_amid_requests(struct stage *stage, struct stage *beside, MPI_Comm comm)
{
    int next = (stage->me + 1) % stage->npes, got, count = 1;
    bool joins_first = draw_alone(stage, 2);
    MPI_Request requests[2];
    MPI_Irecv(&got, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &requests[0]);
    if (joins_first)
        MPI_Iallreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, comm, &requests[1]);
    run_phase(stage, beside);
    if (!joins_first)
        MPI_Iallreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, comm, &requests[1]);
    MPI_Send(&next, 1, MPI_INT, next, 0, comm);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    EXPECT(got == stage->me && count == stage->npes);
}

static int run_phases(void *argument)
{
    const struct plan *plan = argument;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &(int){0});
    shmem_init_thread(SHMEM_THREAD_MULTIPLE, &(int){0});
    struct stage stage = {.me = shmem_my_pe(),
                          .npes = shmem_n_pes(),
                          .may_start_threads = plan->may_start_threads,
                          .seed = plan->seed,
                          .own_seed = plan->seed * MOST_PES + (uint64_t)shmem_my_pe(),
                          .comm = MPI_COMM_WORLD};
    stage.cells = shmem_malloc(CELLS * sizeof(long));
    stage.results = shmem_malloc(CELLS * sizeof(long));
    struct stage beside = {
        .me = stage.me, .npes = stage.npes, .seed = ~stage.seed, .own_seed = ~stage.own_seed};
    MPI_Comm background;
    MPI_Comm_dup(MPI_COMM_WORLD, &beside.comm);
    MPI_Comm_dup(MPI_COMM_WORLD, &background);
    for (int count = 0; count < PHASES_PER_JOB; count++) {
        memset(stage.cells, 0, CELLS * sizeof(long));
        shmem_barrier_all();
        run_phase_amid_requests(&stage, &beside, background);
        shmem_barrier_all();
    }
    MPI_Comm_free(&beside.comm);
    MPI_Comm_free(&background);
    shmem_finalize();
    MPI_Finalize();
    return 0;
}

static struct plan plan_for(uint64_t number)
{
    static const int sizes[] = {1, 2, 2, 2, 3, 3, 4, 4, 5, 8, 16, MOST_PES};
    struct plan plan = {.seed = number};
    plan.npes = sizes[random_below(&plan.seed, COUNT_OF(sizes))];
    plan.is_pinned = random_below(&plan.seed, 2);
    plan.is_checked = random_below(&plan.seed, 4) == 0;
    plan.is_chaotic = random_below(&plan.seed, 4) == 0;
    plan.may_start_threads = random_below(&plan.seed, 2);
    plan.is_modelled = !plan.is_chaotic && number % 5 == 0;
    return plan;
}

static void set_or_clear(const char *variable, bool is_set, uint64_t value)
{
    char text[24];
    snprintf(text, sizeof text, "%ju", (uintmax_t)value);
    assert_int_equal(is_set ? setenv(variable, text, true) : unsetenv(variable), 0);
}

/* The PEs inherit the calling thread's cores. */
static struct result run_plan(struct plan plan)
{
    cpu_set_t all, one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    assert_int_equal(sched_getaffinity(0, sizeof all, &all), 0);
    assert_int_equal(sched_setaffinity(0, sizeof all, plan.is_pinned ? &one : &all), 0);
    set_or_clear("SHMEMU_CHECK", plan.is_checked, 1);
    set_or_clear("SHMEMU_CHAOS", plan.is_chaotic, plan.seed);
    setenv("SHMEMU_MACHINE", plan.is_modelled ? "slingshot" : "off", true);
    struct result result = run_pes(plan.npes, run_phases, &plan);
    assert_int_equal(sched_setaffinity(0, sizeof all, &all), 0);
    return result;
}

static uint64_t setting(const char *variable, uint64_t usual)
{
    const char *text = getenv(variable);
    return text ? strtoull(text, NULL, 10) : usual;
}

/* Chaos says once that it cannot replay a job with threads. */
static bool is_quiet(struct plan plan, const char *err)
{
    if (plan.is_modelled)
        return strstr(err, " on slingshot, ") && !strstr(err, "warning");
    return !*err || (plan.is_chaotic && plan.may_start_threads && strstr(err, "starts a thread") &&
                     !strstr(err + 1, "shmemu: "));
}

TEST(every_job_matches_its_model)
{
    uint64_t first = setting("STRESS_FIRST", 0), end = first + setting("STRESS_JOBS", USUAL_JOBS);
    for (uint64_t number = first; number < end; number++) {
        alarm(TEST_SECONDS);
        struct plan plan = plan_for(number);
        struct result result = run_plan(plan);
        if (result.status || !is_quiet(plan, result.err))
            fail_msg("job %ju (%d PEs%s%s%s) ends with %d:\n%s", (uintmax_t)number, plan.npes,
                     plan.is_pinned ? ", pinned" : "", plan.is_checked ? ", --check" : "",
                     plan.is_chaotic    ? ", --chaos"
                     : plan.is_modelled ? ", --machine"
                                        : "",
                     result.status, result.err);
    }
}

int main(void)
{
    const struct CMUnitTest cases[] = {CASE(every_job_matches_its_model)};
    return RUN_CASES(cases);
}
