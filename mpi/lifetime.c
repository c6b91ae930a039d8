#include "mpi/lifetime.h"

#include "mpi/leftovers.h"
#include "mpi/messages/mailbox.h"
#include "mpi/requests/request.h"
#include "mpi/rules.h"
#include "mpi/windows/epoch_rules.h"

static const int thread_levels[] = {
    [THREADS_SINGLE] = MPI_THREAD_SINGLE,
    [THREADS_FUNNELED] = MPI_THREAD_FUNNELED,
    [THREADS_SERIALIZED] = MPI_THREAD_SERIALIZED,
    [THREADS_MULTIPLE] = MPI_THREAD_MULTIPLE,
};

/* Calls are not told apart by user, so what any of them allows is allowed. */
static void allow_threads(struct mpi_pe *pe, struct threading wanted)
{
    if (pe->users && pe->threading.initializer != wanted.initializer)
        wanted.level = THREADS_MULTIPLE;
    if (!pe->users)
        pe->threading = wanted;
    else if (wanted.level > pe->threading.level)
        pe->threading.level = wanted.level;
}

static void open_api(struct entry *entry, void *unused)
{
    (void)entry;
    (void)unused;
    job_api_opened(API_MPI);
}

int add_mpi_user(struct entry *entry, int level)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct mpi_pe *pe = entry->pe;
    struct threading wanted = {THREADS_SINGLE, this_thread->id, "MPI"};
    while (wanted.level < THREADS_MULTIPLE && thread_levels[wanted.level] < level)
        wanted.level++;
    pthread_once(&once, define_predefined_datatypes);
    mailboxes_open();
    pthread_mutex_lock(&pe->lock);
    if (!pe->world) {
        create_predefined_comms(pe);
        this_pe->check_exit = check_mpi_exit;
    }
    allow_threads(pe, wanted);
    pe->users++;
    pthread_mutex_unlock(&pe->lock);
    perform_call(entry, -1, 0, open_api, NULL);
    return thread_levels[wanted.level];
}

bool audit_if_last_user(struct entry *entry)
{
    if (entry->pe->users > 1)
        return false;
    report_open_requests(entry, NULL);
    if (epochs_are_audited())
        audit_open_windows(entry);
    return true;
}

void remove_mpi_user(struct mpi_pe *pe)
{
    pe->users--;
    job_api_closed();
}

int highest_thread_level(const struct mpi_pe *pe)
{
    return thread_levels[pe->threading.level];
}
