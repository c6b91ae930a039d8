#include "mpi/entry.h"

#include "core/findings/finding.h"
#include "core/job/singleton.h"

#include <stdio.h>

void refuse_entry(struct call call)
{
    const struct mpi_pe *pe = this_pe->mpi;
    if (!this_thread)
        fail(call, FINDING_NOT_INITIALIZED,
             "build the program with mpicc or start it with mpiexec, or run the function with "
             "shmemu_run",
             "%s is called on a thread that belongs to no PE", call.routine);
    if (pe && pe->phase == PHASE_FINALIZED)
        fail(call, FINDING_NOT_INITIALIZED, "make MPI_Finalize the last MPI call",
             "%s is called after MPI_Finalize", call.routine);
    if (pe && pe->users)
        fail(call, FINDING_NOT_INITIALIZED,
             "call MPI_Init first, or use a communicator from MPI_Comm_create_from_group",
             "%s is given a predefined communicator, which a session does not provide",
             call.routine);
    if (pe && pe->world)
        fail(call, FINDING_NOT_INITIALIZED, "keep a session open until the last MPI call",
             "%s is called after the last MPI_Session_finalize", call.routine);
    fail(call, FINDING_NOT_INITIALIZED, "call MPI_Init first", "%s is called before MPI_Init",
         call.routine);
}

struct mpi_pe *mpi_state(struct call call)
{
    thread_stop_if_job_is_over();
    if (!thread_has_pe())
        refuse_entry(call);
    return mpi_state_of_this_pe();
}

void report_bad_argument(const struct entry *entry, const char *mistake, const char *help)
{
    struct finding *finding =
        finding_new(FINDING_BAD_ARGUMENT, "%s: %s", entry->call.routine, mistake);
    finding_site(finding, this_pe->number, entry->call);
    finding_help(finding, "%s", help);
    finding_report(finding);
}

int give_int(struct entry *entry, int *result, int value)
{
    if (require_pointer(entry, result, "result"))
        *result = value;
    return entry->error;
}

int give_count(struct entry *entry, MPI_Count *result, MPI_Count value)
{
    if (require_pointer(entry, result, "result"))
        *result = value;
    return entry->error;
}

int give_address(struct entry *entry, MPI_Aint *result, MPI_Aint value)
{
    if (require_pointer(entry, result, "result"))
        *result = value;
    return entry->error;
}

int give_text(struct entry *entry, char *result, int *length, size_t room, const char *text)
{
    if (!require_pointer(entry, result, "result"))
        return entry->error;
    return give_int(entry, length, snprintf(result, room, "%.*s", (int)room - 1, text));
}

int give_sized_text(struct entry *entry, char *result, int *size, const char *text)
{
    if (!require_pointer(entry, size, "length") ||
        !require_array(entry, result, *size, "characters"))
        return entry->error;
    *size = snprintf(result, (size_t)*size, "%s", text) + 1;
    return MPI_SUCCESS;
}

int give_ints(struct entry *entry, int *result, int room, const int *values, int count)
{
    if (room < count)
        count = room;
    if (require_array(entry, result, count, "results"))
        for (int index = 0; index < count; index++)
            result[index] = values[index];
    return entry->error;
}

struct observed_work {
    struct entry *entry;
    routine_work *work;
    void *arguments;
};

static void perform_work(struct op *op)
{
    struct observed_work *observed = op->arguments;
    struct entry *entry = observed->entry;
    struct op *outer = entry->op;
    entry->op = outer ? outer : op;
    if (observed->work)
        observed->work(entry, observed->arguments);
    entry->op = outer;
}

void perform_observed(struct entry *entry, struct op *op, routine_work *work, void *arguments)
{
    struct observed_work observed = {entry, work, arguments};
    op->call = entry->call;
    op->is_nonblocking |= entry->is_nonblocking;
    op->threading = entry->op ? NULL : &entry->pe->threading;
    op->perform = perform_work;
    op->arguments = &observed;
    observe(op);
}

uint64_t new_request_id(void)
{
    return ++this_pe->mpi->last_request_id;
}

static struct op completion_of(const struct completion_queue *queue, const int *peer, bool is_local)
{
    return (struct op){.kind = OP_COMPLETE,
                       .peer = -1,
                       .queue = queue,
                       .completion = {*peer < 0 ? NULL : peer, *peer >= 0, is_local}};
}

void notice_completion(struct call call, uint64_t request, const struct completion_queue *queue,
                       int peer)
{
    struct op op = completion_of(queue, &peer, true);
    op.call = call;
    op.request = request;
    observe(&op);
}

void observe_completion(struct entry *entry, const struct completion_queue *queue, int peer,
                        bool is_local)
{
    struct op op = completion_of(queue, &peer, is_local);
    perform_observed(entry, &op, NULL, NULL);
}
