#include "tests/stress/job.h"

#include <pthread.h>
#include <shmem.h>
#include <string.h>
#include <unistd.h>

enum { PHASES_PER_JOB = 6 };

void dawdle(struct stage *stage)
{
    if (draw_alone(stage, 16 * stage->npes) == 0)
        usleep((useconds_t)draw_alone(stage, 1200));
}

static void (*const mpi_phases[])(struct stage *) = {
    phase_messages,          phase_wildcards,     phase_communicators, phase_early_leavers,
    phase_large_collectives, phase_window_epochs, phase_window_locks,  phase_files,
    phase_intercommunicators};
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
    if (stage->process_phase && draw(stage, 3) == 0)
        stage->process_phase(stage);
    else if (draw(stage, 2))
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

int run_phases(void *argument)
{
    const struct plan *plan = argument;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &(int){0});
    shmem_init_thread(SHMEM_THREAD_MULTIPLE, &(int){0});
    struct stage stage = {.me = shmem_my_pe(),
                          .npes = shmem_n_pes(),
                          .may_start_threads = plan->may_start_threads,
                          .seed = plan->seed,
                          .own_seed = plan->seed * MOST_PES + (uint64_t)shmem_my_pe(),
                          .comm = MPI_COMM_WORLD,
                          .process_phase = plan->process_phase};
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

static enum order_mode draw_order(uint64_t *seed, bool is_launched)
{
    static const enum order_mode modes[] = {FREE,    FREE,     FREE,     FREE,    CHAOTIC,
                                            CHAOTIC, MODELLED, MODELLED, EXPLORED};
    return modes[random_below(seed, COUNT_OF(modes) - !is_launched)];
}

struct plan plan_for(uint64_t number)
{
    enum { SIZES_EXPLORED = 8 };
    static const int sizes[] = {1, 2, 2, 2, 3, 3, 4, 4, 5, 8, 16, MOST_PES};
    struct plan plan = {.seed = number, .is_launched = number % 2};
    plan.order = draw_order(&plan.seed, plan.is_launched);
    bool is_explored = plan.order == EXPLORED;
    plan.npes = sizes[random_below(&plan.seed, is_explored ? SIZES_EXPLORED : COUNT_OF(sizes))];
    plan.is_pinned = random_below(&plan.seed, 2);
    plan.is_checked = random_below(&plan.seed, 4) == 0;
    plan.may_start_threads = random_below(&plan.seed, 2) && !is_explored;
    plan.pes_per_node = 1 + (int)random_below(&plan.seed, (uint64_t)plan.npes);
    return plan;
}
