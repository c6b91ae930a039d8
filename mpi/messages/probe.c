/* Probes, and receives of the messages that a matched probe has taken. */
#include "core/supervision/polls.h"
#include "mpi/messages/p2p.h"
#include "mpi/requests/status.h"

#include <stdlib.h>

struct matched_message {
    struct object object;
    struct comm *comm;
    struct mpi_message *message;
    bool is_buffered;
};

struct probe {
    struct wait wait;
    struct p2p_request receive; /* that would take the message; never started */
    uint64_t messages_filed;    /* at the last look */
    int *flag;                  /* NULL in a probe that waits */
    MPI_Message *matched;       /* NULL in one that leaves the message */
    MPI_Status *status;
};

static void dispose_matched(void *object)
{
    struct matched_message *matched = object;
    if (matched->is_buffered) {
        piggyback_release(matched->message->piggyback);
        free(matched->message);
    }
    object_release(matched->comm);
}

static MPI_Message hold_message(struct call call, struct comm *comm, struct mpi_message *message)
{
    struct matched_message *matched = object_new(OBJECT_MESSAGE, sizeof *matched, dispose_matched);
    object_retain(comm);
    matched->object.made_by = call;
    matched->comm = comm;
    matched->message = message;
    matched->is_buffered = !message->send;
    if (UNLIKELY(job.is_observed) && observers_select())
        message->holder = &matched->message;
    return matched->object.handle;
}

static COLD void notice_match(struct probe *probe, struct mpi_message *message)
{
    struct op op = p2p_op(OP_MATCH_SEEN, &probe->receive);
    op.peer = message->header.sender;
    op.message.tag = message->header.envelope.tag;
    op.message.piggyback = &message->piggyback;
    observe(&op);
}

static COLD int ask_observers(struct probe *probe)
{
    struct op op = p2p_op(OP_PROBE, &probe->receive);
    op.call = probe->wait.call;
    op.is_nonblocking = probe->flag;
    return observe_probing(&op, &probe->wait, probe->matched);
}

static bool look(struct probe *probe)
{
    int sender = UNLIKELY(job.is_observed) ? ask_observers(probe) : ANY_SENDER;
    struct mailbox *mailbox = probe->receive.mailbox;
    mailbox_lock_sorted(mailbox);
    probe->messages_filed = mailbox->messages_filed;
    struct mpi_message *message = choose_message(mailbox, probe->receive.envelope, sender);
    if (message) {
        status_fill(probe->status, message->header.envelope.source, message->header.envelope.tag,
                    message->header.size, false);
        if (UNLIKELY(job.is_observed))
            notice_match(probe, message);
    }
    if (message && probe->matched) {
        matching_remove(&mailbox->matching, message);
        *probe->matched = hold_message(probe->wait.call, probe->receive.request.comm, message);
    } else if (message) {
        message->was_probed = true;
    }
    pthread_mutex_unlock(&mailbox->lock);
    return message;
}

static bool has_news(const struct wait *wait)
{
    const struct probe *probe = CONTAINER_OF(wait, struct probe, wait);
    const struct mailbox *mailbox = probe->receive.mailbox;
    return mailbox_has_drops(mailbox) || mailbox->messages_filed != probe->messages_filed;
}

static void describe_probe(const struct wait *wait, FILE *out)
{
    p2p_describe(&CONTAINER_OF(wait, struct probe, wait)->receive.request, out);
}

static void run_probe(struct entry *entry, void *arguments)
{
    (void)entry;
    struct probe *probe = arguments;
    if (probe->flag)
        *probe->flag = true;
    if (probe->receive.peer_rank == MPI_PROC_NULL) {
        status_fill(probe->status, MPI_PROC_NULL, MPI_ANY_TAG, 0, false);
        if (probe->matched)
            *probe->matched = MPI_MESSAGE_NO_PROC;
    } else if (!probe->flag) {
        while (!look(probe))
            wait_until_over(&probe->wait);
    } else if (!look(probe)) {
        *probe->flag = false;
        if (probe->matched)
            *probe->matched = MPI_MESSAGE_NULL;
        poll_missed_in(&probe->wait);
    }
}

static void prepare_probe(struct entry *entry, struct probe *probe, struct comm *comm, int source,
                          int tag)
{
    probe->wait = (struct wait){entry->call, has_news, describe_probe, &this_pe->bell, RUNG_SURELY};
    p2p_prepare(entry, &probe->receive, RECEIVE, comm, packed_data(NULL, 0), source, tag);
    if (assertions_must_hold())
        check_wildcards(entry, comm, source, tag);
}

static COLD int observe_probe(struct entry *entry, struct probe *probe)
{
    struct op op = p2p_op(OP_PROBE, &probe->receive);
    op.is_nonblocking = probe->flag;
    perform_observed(entry, &op, run_probe, probe);
    return entry->error;
}

static int probe_for(struct entry *entry, int source, int tag, struct comm *comm, int *flag,
                     MPI_Message *matched, MPI_Status *status)
{
    struct probe probe = {.flag = flag, .matched = matched, .status = status};
    prepare_probe(entry, &probe, comm, source, tag);
    if (UNLIKELY(job.is_observed) && !entry->error)
        return observe_probe(entry, &probe);
    return perform_call(entry, probe.receive.peer, 0, run_probe, &probe);
}

bool probe_internally(struct entry *entry, struct comm *comm, int rank, int tag, bool waits)
{
    int is_there = true;
    struct probe probe = {.flag = waits ? NULL : &is_there};
    prepare_probe(entry, &probe, comm, rank, tag);
    probe.receive.envelope.context = context_of(comm, true);
    run_probe(entry, &probe);
    return is_there;
}

ROUTINE(MPI_Probe, int source, int tag, MPI_Comm comm, MPI_Status *status)
{
    struct entry *entry = ENTER();
    return probe_for(entry, source, tag, comm_of(entry, comm), NULL, NULL, status);
}

ROUTINE(MPI_Iprobe, int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status)
{
    struct entry *entry = ENTER();
    struct comm *probed = comm_of(entry, comm);
    require_pointer(entry, flag, "flag");
    return probe_for(entry, source, tag, probed, flag, NULL, status);
}

ROUTINE(MPI_Mprobe, int source, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status)
{
    struct entry *entry = ENTER();
    struct comm *probed = comm_of(entry, comm);
    require_pointer(entry, message, "message");
    return probe_for(entry, source, tag, probed, NULL, message, status);
}

ROUTINE(MPI_Improbe, int source, int tag, MPI_Comm comm, int *flag, MPI_Message *message,
        MPI_Status *status)
{
    struct entry *entry = ENTER();
    struct comm *probed = comm_of(entry, comm);
    require_pointer(entry, flag, "flag");
    require_pointer(entry, message, "message");
    return probe_for(entry, source, tag, probed, flag, message, status);
}

struct matched_receive {
    struct p2p_request receive;
    struct mpi_message *message; /* NULL for MPI_MESSAGE_NO_PROC */
    MPI_Status *status;
};

static void run_matched_receive(struct entry *entry, void *arguments)
{
    struct matched_receive *matched = arguments;
    struct p2p_request *receive = &matched->receive;
    if (entry->is_nonblocking) {
        receive = p2p_keep(receive);
        *entry->request = receive->request.object.handle;
        request_activate(entry, &receive->request);
    }
    if (matched->message)
        p2p_start_matched(receive, matched->message);
    else
        p2p_start(entry, receive);
    if (!entry->is_nonblocking)
        p2p_wait(entry, receive, matched->status);
}

static int receive_matched(struct entry *entry, void *buffer, MPI_Count count,
                           MPI_Datatype datatype, MPI_Message *handle, MPI_Status *status)
{
    if (!require_pointer(entry, handle, "message"))
        return entry->error;
    struct matched_message *held =
        *handle == MPI_MESSAGE_NO_PROC ? NULL : object_of(entry, OBJECT_MESSAGE, *handle);
    struct matched_receive matched = {.message = held ? held->message : NULL, .status = status};
    entry->comm = held ? held->comm : entry->pe->world;
    p2p_prepare(entry, &matched.receive, RECEIVE, entry->comm,
                data_of(entry, buffer, count, datatype),
                held ? held->message->header.envelope.source : MPI_PROC_NULL, MPI_ANY_TAG);
    if (entry->error)
        return entry->error;
    *handle = MPI_MESSAGE_NULL;
    if (held)
        held->is_buffered = false;
    perform_call(entry, matched.receive.peer, 0, run_matched_receive, &matched);
    if (held)
        object_take_back(held);
    return entry->error;
}

ROUTINE(MPI_Mrecv, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Message *message,
        MPI_Status *status)
{
    return receive_matched(ENTER(), buf, count, datatype, message, status);
}

ROUTINE(MPI_Imrecv, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Message *message,
        MPI_Request *request)
{
    struct entry *entry = ENTER_NONBLOCKING(request);
    require_pointer(entry, request, "request");
    return receive_matched(entry, buf, count, datatype, message, NULL);
}
