/* One PE looks at all the PEs, so that one line is one finding, and the same one in every run. That
 * is PE 0 in MPI_Finalize. Sessions may outlast that, so with them it is the last PE to exit. */
#include "mpi/leftovers.h"

#include "core/findings/finding.h"
#include "core/symbols/symbols.h"
#include "mpi/messages/p2p.h"
#include "mpi/rules.h"

#include <stdlib.h>
#include <uthash.h>

/* All that one call in the source has left. The finding describes the first of them. */
struct tally {
    const struct location *location;
    struct finding *finding;
    size_t count;
    int last_pe;
    UT_hash_handle hh;
};

struct survey {
    struct tally *tallies;
    int pe; /* whose mailbox or handles are being looked at */
};

/* A tally is new if it has no finding. */
static struct tally *tally_for(struct survey *survey, struct call call)
{
    const struct location *location = symbols_locate(call.return_address);
    struct tally *tally;
    HASH_FIND_PTR(survey->tallies, &location, tally);
    if (!tally) {
        tally = allocate(1, sizeof *tally);
        *tally = (struct tally){.location = location, .last_pe = -1};
        HASH_ADD_PTR(survey->tallies, location, tally);
    }
    return tally;
}

static void count_in(struct tally *tally, int pe, struct call call)
{
    tally->count++;
    if (pe != tally->last_pe)
        finding_site(tally->finding, pe, call);
    tally->last_pe = pe;
}

static void count_message(struct survey *survey, const struct header *header)
{
    struct tally *tally = tally_for(survey, header->call);
    if (!tally->finding) {
        tally->finding = finding_new(FINDING_LOST_MESSAGE, "a message from %s is never received",
                                     header->call.routine);
        finding_detail(tally->finding, "PE %d sent %zu bytes with tag %d to PE %d", header->sender,
                       header->size, header->envelope.tag, survey->pe);
        finding_help(tally->finding, "receive it before MPI_Finalize, with the same tag and "
                                     "communicator, or do not send it");
    }
    count_in(tally, header->sender, header->call);
}

static void count_receive(struct survey *survey, struct call call)
{
    struct tally *tally = tally_for(survey, call);
    if (!tally->finding) {
        tally->finding =
            finding_new(FINDING_OPEN_REQUEST,
                        "a receive from %s was freed, and no message comes for it", call.routine);
        finding_help(tally->finding, "send its message, or call MPI_Cancel before it is freed");
    }
    count_in(tally, survey->pe, call);
}

/* Requests that the program still holds have been reported as open. */
static void count_unmatched(const struct mpi_message *message, const struct posted_receive *posted,
                            void *survey)
{
    for (; message; message = matching_next(message, message->header.envelope))
        if (!is_internal(message->header.envelope) &&
            !(message->send && message->send->request.is_listed_open))
            count_message(survey, &message->header);
    const struct p2p_request *receive =
        posted ? CONTAINER_OF(posted, struct p2p_request, posted) : NULL;
    if (receive && receive->request.is_active && !receive->request.is_listed_open)
        count_receive(survey, receive->request.call);
}

static void count_probed(void *argument, void *survey)
{
    struct call call = ((const struct object *)argument)->made_by;
    struct tally *tally = tally_for(survey, call);
    if (!tally->finding) {
        tally->finding = finding_new(FINDING_LOST_MESSAGE,
                                     "a message that %s has taken is never received", call.routine);
        finding_help(tally->finding, "pass its handle to MPI_Mrecv; MPI_Recv no longer finds it");
    }
    count_in(tally, ((struct survey *)survey)->pe, call);
}

static void survey_messages(struct survey *survey)
{
    struct mailbox *mailbox = mailbox_of(survey->pe);
    mailbox_lock_sorted(mailbox);
    matching_visit(&mailbox->matching, count_unmatched, survey);
    pthread_mutex_unlock(&mailbox->lock);
    handles_visit(&job.pes[survey->pe].mpi->tables[OBJECT_MESSAGE], count_probed, survey);
}

/* Info objects are left out, since they may be freed after MPI_Finalize. */
static const char *const freeing_routines[OBJECT_KINDS] = {
    [OBJECT_COMM] = "MPI_Comm_free",
    [OBJECT_GROUP] = "MPI_Group_free",
    [OBJECT_DATATYPE] = "MPI_Type_free",
    [OBJECT_OP] = "MPI_Op_free",
    [OBJECT_ERRHANDLER] = "MPI_Errhandler_free",
    [OBJECT_REQUEST] = "MPI_Request_free",
    [OBJECT_WINDOW] = "MPI_Win_free",
    [OBJECT_FILE] = "MPI_File_close",
};

static void count_leak(void *argument, void *survey)
{
    const struct object *object = argument;
    if (!object->handed_out || !object->made_by.routine)
        return;
    /* Scripts leave objects to the garbage collector, which cannot make collective calls. */
    if (object->kind != OBJECT_FILE && symbols_locate(object->made_by.return_address)->is_in_script)
        return;
    struct tally *tally = tally_for(survey, object->made_by);
    if (!tally->finding) {
        tally->finding =
            finding_new(FINDING_LEAK, "the %s from %s is never %s", object_kind_name(object->kind),
                        object->made_by.routine, object->kind == OBJECT_FILE ? "closed" : "freed");
        finding_help(tally->finding, "call %s after its last use", freeing_routines[object->kind]);
    }
    count_in(tally, ((struct survey *)survey)->pe, object->made_by);
}

static void survey_handles(struct survey *survey)
{
    for (int kind = 0; kind < OBJECT_KINDS; kind++)
        if (freeing_routines[kind])
            handles_visit(&job.pes[survey->pe].mpi->tables[kind], count_leak, survey);
}

static void survey_all(void (*survey_pe)(struct survey *), void (*report)(struct finding *))
{
    struct survey survey = {0};
    for (; survey.pe < job.npes; survey.pe++)
        survey_pe(&survey);
    struct tally *tally = survey.tallies;
    HASH_CLEAR(hh, survey.tallies);
    while (tally) {
        struct tally *next = tally->hh.next;
        if (tally->count > 1)
            finding_detail(tally->finding, "this call leaves %zu of them in all", tally->count);
        report(tally->finding);
        free(tally);
        tally = next;
    }
}

static void survey_job(void)
{
    if (messages_must_be_matched())
        survey_all(survey_messages, finding_report);
    if (leaks_are_reported())
        survey_all(survey_handles, finding_warn);
}

/* Keeps a first session from beginning during a survey. */
static pthread_mutex_t survey_lock = PTHREAD_MUTEX_INITIALIZER;

void report_mpi_leftovers(void)
{
    if (this_pe->number != 0)
        return;
    pthread_mutex_lock(&survey_lock);
    if (!mpi_job.has_sessions)
        survey_job();
    pthread_mutex_unlock(&survey_lock);
}

void put_off_mpi_leftovers(void)
{
    pthread_mutex_lock(&survey_lock);
    mpi_job.has_sessions = true;
    pthread_mutex_unlock(&survey_lock);
}

static void report_open_session(void *argument, void *unused)
{
    (void)unused;
    const struct object *session = argument;
    if (!session->handed_out)
        return;
    struct finding *finding =
        finding_new(FINDING_NO_FINALIZE, "the program exits without calling MPI_Session_finalize");
    finding_site_noted(finding, this_pe->number, session->made_by, "the session began here");
    finding_help(finding, "finalize each session before main returns or exit is called");
    finding_report(finding);
}

static void report_missing_finalize(const struct mpi_pe *pe)
{
    struct finding *finding =
        finding_new(FINDING_NO_FINALIZE, "the program exits without calling MPI_Finalize");
    finding_site_noted(finding, this_pe->number, pe->initialized_by, "MPI was initialized here");
    finding_help(finding, "call MPI_Finalize on every rank before main returns or exit is called; "
                          "to give up, call MPI_Abort");
    finding_report(finding);
}

/* A PE that fails, or that follows the end of the job, has a better story to tell. */
void check_mpi_exit(int status)
{
    struct mpi_pe *pe = this_pe->mpi;
    if (!finalize_must_be_called() || status || job_end_is_requested() ||
        this_thread->is_ending_job)
        return;
    if (pe->phase == PHASE_OPEN)
        report_missing_finalize(pe);
    handles_visit(&pe->tables[OBJECT_SESSION], report_open_session, NULL);
    if (!pe->users && ++mpi_job.clean_exits == job.npes && mpi_job.has_sessions)
        survey_job();
}
