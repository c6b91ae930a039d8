/* Library setup and exit. Inits and finalizes nest; the first and the last do the work. */
#include "core/findings/finding.h"
#include "core/heap/partition.h"
#include "core/job/ending.h"
#include "core/job/singleton.h"
#include "core/memory.h"
#include "core/options/option_table.h"
#include "shmem/entry.h"
#include "shmem/operations/members.h"
#include "shmem/teams.h"
#include "shmemu.h"

#include <pshmem.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(SHMEM_THREAD_SINGLE == THREADS_SINGLE && SHMEM_THREAD_MULTIPLE == THREADS_MULTIPLE,
               "the levels are numbered alike");

/* In place of the initializer, when threads that may all call the library have each done so. */
#define SEVERAL_THREADS UINT64_MAX

static atomic_flag has_states = ATOMIC_FLAG_INIT;

static void free_states(void)
{
    for (int pe = 0; pe < job.npes; pe++) {
        struct shmem_pe *state = job.pes[pe].shmem;
        if (state)
            discard_teams(state);
        free(state);
        job.pes[pe].shmem = NULL;
    }
    atomic_flag_clear(&has_states);
}

static void greet(void)
{
    if (job.options.print_version || job.options.print_info)
        printf("shmemu %s (OpenSHMEM %d.%d)\n", SHMEMU_VERSION, SHMEM_MAJOR_VERSION,
               SHMEM_MINOR_VERSION);
    if (job.options.print_info)
        options_print_info(stdout);
}

/* A global is symmetric because it lies at one offset on every PE. */
static void require_one_executable(struct call call)
{
    for (int executable = 0; job.executable_count > 1 && executable < job.executable_count;
         executable++) {
        const char *own = job.executable_paths[this_pe->executable];
        if (strcmp(own, job.executable_paths[executable]) != 0)
            job_refuse("%s: OpenSHMEM needs one executable on all PEs, but this job has %s and %s\n"
                       "  help: link them into one, and choose by shmem_my_pe() or by an argument: "
                       "-np 1 ./prog first : -np 3 ./prog rest",
                       call.routine, own, job.executable_paths[executable]);
    }
}

static struct shmem_pe *own_state(struct call call)
{
    thread_stop_if_job_is_over();
    if (!thread_has_pe())
        initialized_state(call);
    if (this_pe->shmem)
        return this_pe->shmem;

    require_one_executable(call);
    if (!atomic_flag_test_and_set(&has_states))
        job_on_close(free_states);
    struct shmem_pe *state = allocate_aligned(1, sizeof *state);
    pthread_mutex_init(&state->lock, NULL);
    open_teams(state);
    if (this_pe->number == 0)
        greet();
    return this_pe->shmem = state;
}

static bool begin_initialization(const struct round *round)
{
    (void)round;
    partitions_reset_allocator();
    return false;
}

/* Returns the thread level that holds from now on. */
static int initialize(struct call call, int level)
{
    static const struct collective initialization = {"initialization", begin_initialization, NULL};
    struct shmem_pe *state = own_state(call);
    if (state->init_count++) {
        if (level > (int)state->threading.level)
            state->threading.level = (unsigned)level;
        if (state->threading.level >= THREADS_SERIALIZED &&
            state->threading.initializer != this_thread->id)
            state->threading.initializer = SEVERAL_THREADS;
        return (int)state->threading.level;
    }

    state->threading = (struct threading){(unsigned)level, this_thread->id, "SHMEM"};
    job_api_opened(API_SHMEM);
    struct members world = team_members(call, SHMEM_TEAM_WORLD);
    synchronize(&world, &initialization);
    pe_set_direct(this_pe, !job.is_observed);
    /* That store may have undone job_declare_over's, which only a seq_cst load is sure to tell. */
    if (job.is_over)
        thread_stop();
    job_debug("%s is done; the heap is at %p", call.routine, (void *)this_pe->heap);
    return level;
}

static void perform_last_finalize(struct op *op)
{
    static const struct collective finalization = {.name = "finalization"};
    struct members world = team_members(op->call, SHMEM_TEAM_WORLD);
    end_teams(op->call, this_pe->shmem);
    barrier(&world, &finalization);
}

static void expect_initializing_thread(struct call call, const struct threading *threading)
{
    if (threading->initializer == this_thread->id || threading->initializer == SEVERAL_THREADS ||
        this_thread->is_ending_job)
        return;
    struct finding *finding =
        finding_new(FINDING_THREAD_MISUSE,
                    "%s is called by a thread that did not initialize the library", call.routine);
    finding_site(finding, this_pe->number, call);
    finding_help(finding, "join the other threads, then finalize on the one that initialized");
    finding_tolerate(finding);
}

static void finalize(struct call call)
{
    if (!is_initialized()) {
        tolerate_after_finalize(call);
        return;
    }
    struct shmem_pe *state = initialized_state(call);
    if (state->init_count > 1) {
        struct members world = team_members(call, SHMEM_TEAM_WORLD);
        barrier(&world, &barrier_collective);
    } else {
        expect_initializing_thread(call, &state->threading);
        observe_call(call, perform_last_finalize, NULL);
        pe_set_direct(this_pe, false);
        state->has_called_start_pes = false;
        job_api_closed();
        job_debug("%s is done", call.routine);
    }
    state->init_count--;
}

ENTRY(void, shmem_init, void)
{
    initialize(THIS_CALL, SHMEM_THREAD_MULTIPLE);
}

/* Every level is really SHMEM_THREAD_MULTIPLE, but granting only what was asked for lets --check
 * hold the program to it. */
ENTRY(int, shmem_init_thread, int requested, int *provided)
{
    struct call call = THIS_CALL;
    if (requested < SHMEM_THREAD_SINGLE || requested > SHMEM_THREAD_MULTIPLE)
        fail(call, FINDING_BAD_ARGUMENT,
             "pass SHMEM_THREAD_SINGLE, _FUNNELED, _SERIALIZED or _MULTIPLE",
             "%s is given %d, which is not a thread level", call.routine, requested);
    int level = initialize(call, requested);
    if (provided)
        *provided = level;
    return 0;
}

/* Its implicit finalization has nothing to do: a PE's memory outlasts the PE. */
OLD_ENTRY(void, start_pes, int npes)
{
    (void)npes;
    if (is_initialized() && this_pe->shmem->has_called_start_pes)
        return;
    initialize(THIS_CALL, SHMEM_THREAD_MULTIPLE);
    this_pe->shmem->has_called_start_pes = true;
}

ENTRY(void, shmem_finalize, void)
{
    finalize(THIS_CALL);
}

ENTRY(void, shmem_global_exit, int status)
{
    /* A watchdog's signal handler or timer may call it on a thread of no PE. */
    if (this_thread && !is_initialized())
        tolerate_after_finalize(THIS_CALL);
    job_global_exit(status);
}
