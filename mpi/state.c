#include "mpi/state.h"

#include "core/collectives/group.h"
#include "core/memory.h"

#include <stdlib.h>

/* Apart from the tags of OpenSHMEM's handles. */
enum { FIRST_HANDLE_TAG = 16 };

struct mpi_job mpi_job;

static pthread_mutex_t creation_lock = PTHREAD_MUTEX_INITIALIZER;

static void close_pe(struct mpi_pe *pe)
{
    objects_close(pe);
    annotations_close(pe);
    added_errors_close(pe);
    free(pe);
}

static void close_job(void)
{
    for (int pe = 0; pe < job.npes; pe++) {
        if (job.pes[pe].mpi)
            close_pe(job.pes[pe].mpi);
        job.pes[pe].mpi = NULL;
    }
    group_release(mpi_job.world);
    group_release(mpi_job.everyone);
    mpi_job = (struct mpi_job){0};
}

static void open_job(void)
{
    mpi_job.world = group_create_strided(0, 1, job.npes);
    mpi_job.everyone = group_create_strided(0, 1, job.npes);
    job_on_close(close_job);
}

static struct mpi_pe *open_pe(void)
{
    struct mpi_pe *pe = allocate_aligned(1, sizeof *pe);
    pthread_mutex_init(&pe->lock, NULL);
    pe->sweep_lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    for (int kind = 0; kind < OBJECT_KINDS; kind++)
        handles_open(&pe->tables[kind], (uint8_t)(FIRST_HANDLE_TAG + kind));
    return pe;
}

struct mpi_pe *mpi_state_of_this_pe(void)
{
    if (this_pe->mpi)
        return this_pe->mpi;
    pthread_mutex_lock(&creation_lock);
    if (!mpi_job.world)
        open_job();
    if (!this_pe->mpi)
        this_pe->mpi = open_pe();
    pthread_mutex_unlock(&creation_lock);
    return this_pe->mpi;
}
