#include "mpi/state.h"

#include "core/collectives/group.h"
#include "core/memory.h"
#include "mpi/datatypes/datatype.h"
#include "mpi/messages/mailbox.h"
#include "mpi/object.h"

#include <stdlib.h>

/* Apart from the tags of OpenSHMEM's handles. */
enum { FIRST_HANDLE_TAG = 16 };

struct mpi_job mpi_job;

static pthread_mutex_t creation_lock = PTHREAD_MUTEX_INITIALIZER;

static void close_pe(struct mpi_pe *pe)
{
    for (int kind = 0; kind < OBJECT_KINDS; kind++)
        handles_close(&pe->tables[kind], object_destroy);
    annotations_close(pe);
    added_errors_close(pe);
    numbered_handles_close(pe);
    free(pe);
}

static void close_job(void)
{
    for (int pe = 0; pe < job.npes; pe++) {
        if (job.pes[pe].mpi)
            close_pe(job.pes[pe].mpi);
        job.pes[pe].mpi = NULL;
        if (mpi_job.mailboxes[pe])
            mailbox_destroy(mpi_job.mailboxes[pe]);
    }
    free(mpi_job.mailboxes);
    group_release(mpi_job.world);
    mpi_job = (struct mpi_job){0};
}

static void open_job(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, define_predefined_datatypes);
    mpi_job.world = group_create_strided(0, 1, job.npes);
    mpi_job.mailboxes = allocate_aligned((size_t)job.npes, sizeof *mpi_job.mailboxes);
    job_on_close(close_job);
}

static struct mpi_pe *open_pe(void)
{
    struct mpi_pe *pe = allocate_aligned(1, sizeof *pe);
    pthread_mutex_init(&pe->lock, NULL);
    for (int kind = 0; kind < OBJECT_KINDS; kind++)
        handles_open(&pe->tables[kind], (uint8_t)(FIRST_HANDLE_TAG + kind));
    return pe;
}

struct mpi_pe *mpi_state(struct call call)
{
    thread_stop_if_job_is_over();
    if (this_pe->mpi)
        return this_pe->mpi;
    if (!this_thread)
        refuse_entry(call);
    pthread_mutex_lock(&creation_lock);
    if (!mpi_job.world)
        open_job();
    if (!this_pe->mpi)
        this_pe->mpi = open_pe();
    pthread_mutex_unlock(&creation_lock);
    return this_pe->mpi;
}
