/* The routines that send and receive. */
#include "core/memory.h"
#include "mpi/datatypes/buffer_rules.h"
#include "mpi/messages/p2p.h"
#include "mpi/requests/compound.h"

#include <stdlib.h>

static ALWAYS_INLINE void fill_in(struct entry *entry, struct p2p_request *p2p, enum p2p_mode mode,
                                  struct comm *comm, struct data data, int rank, int tag)
{
    bool receives = mode == RECEIVE;
    bool has_peer = rank != MPI_PROC_NULL && !(receives && rank == MPI_ANY_SOURCE) &&
                    require_rank(entry, comm, receives ? "source" : "destination", rank);
    if (!(receives && tag == MPI_ANY_TAG))
        require_tag(entry, tag);

    /* Clearing all of it would take as long as the rest of a tiny send. */
    p2p->request.class = &p2p_class;
    p2p->request.call = p2p->prepared_by = entry->call;
    p2p->request.comm = comm;
    p2p->request.is_active = p2p->request.is_persistent = false;
    p2p->request.is_listed_open = false;
    p2p->request.attached_bytes = 0;
    p2p->mode = mode;
    p2p->data = data;
    p2p->envelope = (struct envelope){context_of(comm, false), receives ? rank : comm->rank, tag};
    p2p->peer_rank = rank;
    p2p->peer = has_peer ? comm->peer_pes[rank] : -1;
    p2p->mailbox = mailbox_of(receives || !has_peer ? this_pe->number : p2p->peer);
    p2p->bell = &this_pe->bell;
    p2p->is_cancelled = p2p->was_observed = false;
    atomic_init(&p2p->progress, PENDING);
    p2p->message.piggyback = p2p->answer = (struct piggyback){0};
    p2p->posted.link.queue = NULL;
    p2p->original_type = NULL;
    p2p->overhang = (struct overhang){0};
    if (!buffers_must_suit_datatypes() || rank == MPI_PROC_NULL || entry->error || !data.type)
        return;
    if (receives)
        p2p->overhang = judge_receive(entry->call, &p2p->data);
    else
        judge_data(entry->call, "send buffer", &p2p->data, false);
}

void p2p_prepare(struct entry *entry, struct p2p_request *p2p, enum p2p_mode mode,
                 struct comm *comm, struct data data, int rank, int tag)
{
    fill_in(entry, p2p, mode, comm, data, rank, tag);
}

void p2p_take_copy(struct p2p_request *send)
{
    size_t size = data_size(&send->data);
    char *copy = reallocate(NULL, size, 1);
    data_pack(copy, &send->data, 0, size);
    send->original_type = send->data.type;
    send->data = packed_data(copy, size);
}

void check_wildcards(struct entry *entry, const struct comm *comm, int rank, int tag)
{
    if (rank == MPI_ANY_SOURCE && hint_is_true(comm->hints, "mpi_assert_no_any_source"))
        reject_leniently(entry, MPI_ERR_RANK,
                         "the source is MPI_ANY_SOURCE, though the communicator has the hint "
                         "mpi_assert_no_any_source");
    if (tag == MPI_ANY_TAG && hint_is_true(comm->hints, "mpi_assert_no_any_tag"))
        reject_leniently(entry, MPI_ERR_TAG,
                         "the tag is MPI_ANY_TAG, though the communicator has the hint "
                         "mpi_assert_no_any_tag");
}

struct transfer {
    struct p2p_request p2p;
    MPI_Status *status;
};

static void prepare(struct entry *entry, struct p2p_request *p2p, enum p2p_mode mode,
                    const void *buffer, MPI_Count count, MPI_Datatype datatype, int rank, int tag,
                    MPI_Comm handle)
{
    struct comm *comm = comm_of(entry, handle);
    /* Nothing is read or written for MPI_PROC_NULL, so programs pass anything with it. */
    struct data data = rank == MPI_PROC_NULL && count >= 0
                           ? packed_data(NULL, 0)
                           : data_of(entry, buffer, count, datatype);
    fill_in(entry, p2p, mode, comm, data, rank, tag);
    if (assertions_must_hold() && mode == RECEIVE)
        check_wildcards(entry, comm, rank, tag);
}

/* If the job ends during the wait, its piggybacks are then found and freed. */
static COLD void run_transfer_as_object(struct entry *entry, struct transfer *transfer)
{
    struct p2p_request *p2p = p2p_keep(&transfer->p2p);
    p2p_start(entry, p2p);
    p2p_wait(entry, p2p, transfer->status);
    object_take_back(p2p);
}

static void run_transfer(struct entry *entry, void *arguments)
{
    struct transfer *transfer = arguments;
    if (UNLIKELY(job.is_observed)) {
        run_transfer_as_object(entry, transfer);
        return;
    }
    p2p_start(entry, &transfer->p2p);
    p2p_wait(entry, &transfer->p2p, transfer->status);
}

static void begin_transfer(struct entry *entry, void *arguments)
{
    struct p2p_request *p2p = p2p_keep(&((struct transfer *)arguments)->p2p);
    *entry->request = p2p->request.object.handle;
    request_activate(entry, &p2p->request);
    p2p_start(entry, p2p);
}

static int transfer(struct entry *entry, enum p2p_mode mode, const void *buffer, MPI_Count count,
                    MPI_Datatype datatype, int rank, int tag, MPI_Comm comm, MPI_Status *status)
{
    struct transfer transfer;
    struct p2p_request *p2p = &transfer.p2p;
    transfer.status = status;
    prepare(entry, p2p, mode, buffer, count, datatype, rank, tag, comm);
    size_t bytes = mode == RECEIVE ? 0 : data_size(&p2p->data);
    if (!entry->is_nonblocking)
        return perform_call(entry, p2p->peer, bytes, run_transfer, &transfer);
    require_pointer(entry, entry->request, "request");
    return perform_call(entry, p2p->peer, bytes, begin_transfer, &transfer);
}

static int make_persistent(struct entry *entry, enum p2p_mode mode, const void *buffer,
                           MPI_Count count, MPI_Datatype datatype, int rank, int tag, MPI_Comm comm,
                           MPI_Request *request)
{
    struct p2p_request model;
    prepare(entry, &model, mode, buffer, count, datatype, rank, tag, comm);
    model.request.is_persistent = true;
    if (!require_pointer(entry, request, "request"))
        return entry->error;
    struct object *kept = &p2p_keep(&model)->request.object;
    kept->made_by = entry->call;
    *request = kept->handle;
    return MPI_SUCCESS;
}

/* A tiny blocking transfer needs no request if the ring can serve it. These two return false when
 * it cannot, also after an error, which the entry then remembers. */

static ALWAYS_INLINE bool send_directly(struct entry *entry, const void *buffer, MPI_Count count,
                                        MPI_Datatype datatype, int rank, int tag, MPI_Comm handle)
{
    const struct comm *comm = comm_of(entry, handle);
    if (job.is_observed || rank < 0 || rank >= comm->peers || !is_tag(tag))
        return false;
    struct data data = data_of(entry, buffer, count, datatype);
    struct header header = {{context_of(comm, false), comm->rank, tag},
                            entry->call,
                            data_size(&data),
                            .sender = this_pe->number};
    before_synchronizing();
    return !entry->error && header.size <= CELL_BYTES &&
           mailbox_drop(comm->peer_pes[rank], &header, &data);
}

static ALWAYS_INLINE bool receive_directly(struct entry *entry, void *buffer, MPI_Count count,
                                           MPI_Datatype datatype, int rank, int tag,
                                           MPI_Comm handle, MPI_Status *status)
{
    const struct comm *comm = comm_of(entry, handle);
    if (job.is_observed || rank == MPI_PROC_NULL)
        return false;
    /* No message fits a bad rank or tag. */
    struct envelope pattern = {context_of(comm, false), rank, tag};
    struct data data = data_of(entry, buffer, count, datatype);
    return !entry->error && data_size(&data) <= CELL_BYTES &&
           mailbox_pick_up(mailbox_of(this_pe->number), pattern, &data, status);
}

ROUTINE(MPI_Send, const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
        MPI_Comm comm)
{
    struct entry *entry = ENTER();
    if (send_directly(entry, buf, count, datatype, dest, tag, comm))
        return MPI_SUCCESS;
    return transfer(entry, SEND_STANDARD, buf, count, datatype, dest, tag, comm, NULL);
}

ROUTINE(MPI_Ssend, const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
        MPI_Comm comm)
{
    return transfer(ENTER(), SEND_SYNCHRONOUS, buf, count, datatype, dest, tag, comm, NULL);
}

ROUTINE(MPI_Bsend, const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
        MPI_Comm comm)
{
    return transfer(ENTER(), SEND_FROM_ATTACHED, buf, count, datatype, dest, tag, comm, NULL);
}

ROUTINE(MPI_Rsend, const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
        MPI_Comm comm)
{
    return transfer(ENTER(), SEND_READY, buf, count, datatype, dest, tag, comm, NULL);
}

ROUTINE(MPI_Recv, void *buf, MPI_Count count, MPI_Datatype datatype, int source, int tag,
        MPI_Comm comm, MPI_Status *status)
{
    struct entry *entry = ENTER();
    if (receive_directly(entry, buf, count, datatype, source, tag, comm, status))
        return MPI_SUCCESS;
    return transfer(entry, RECEIVE, buf, count, datatype, source, tag, comm, status);
}

ROUTINE(MPI_Isend, const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
        MPI_Comm comm, MPI_Request *request)
{
    return transfer(ENTER_NONBLOCKING(request), SEND_STANDARD, buf, count, datatype, dest, tag,
                    comm, NULL);
}

ROUTINE(MPI_Issend, const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
        MPI_Comm comm, MPI_Request *request)
{
    return transfer(ENTER_NONBLOCKING(request), SEND_SYNCHRONOUS, buf, count, datatype, dest, tag,
                    comm, NULL);
}

ROUTINE(MPI_Ibsend, const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
        MPI_Comm comm, MPI_Request *request)
{
    return transfer(ENTER_NONBLOCKING(request), SEND_FROM_ATTACHED, buf, count, datatype, dest, tag,
                    comm, NULL);
}

ROUTINE(MPI_Irsend, const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
        MPI_Comm comm, MPI_Request *request)
{
    return transfer(ENTER_NONBLOCKING(request), SEND_READY, buf, count, datatype, dest, tag, comm,
                    NULL);
}

ROUTINE(MPI_Irecv, void *buf, MPI_Count count, MPI_Datatype datatype, int source, int tag,
        MPI_Comm comm, MPI_Request *request)
{
    return transfer(ENTER_NONBLOCKING(request), RECEIVE, buf, count, datatype, source, tag, comm,
                    NULL);
}

ROUTINE(MPI_Send_init, const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
        MPI_Comm comm, MPI_Request *request)
{
    return make_persistent(ENTER(), SEND_STANDARD, buf, count, datatype, dest, tag, comm, request);
}

ROUTINE(MPI_Ssend_init, const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
        MPI_Comm comm, MPI_Request *request)
{
    return make_persistent(ENTER(), SEND_SYNCHRONOUS, buf, count, datatype, dest, tag, comm,
                           request);
}

ROUTINE(MPI_Bsend_init, const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
        MPI_Comm comm, MPI_Request *request)
{
    return make_persistent(ENTER(), SEND_FROM_ATTACHED, buf, count, datatype, dest, tag, comm,
                           request);
}

ROUTINE(MPI_Rsend_init, const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
        MPI_Comm comm, MPI_Request *request)
{
    return make_persistent(ENTER(), SEND_READY, buf, count, datatype, dest, tag, comm, request);
}

ROUTINE(MPI_Recv_init, void *buf, MPI_Count count, MPI_Datatype datatype, int source, int tag,
        MPI_Comm comm, MPI_Request *request)
{
    return make_persistent(ENTER(), RECEIVE, buf, count, datatype, source, tag, comm, request);
}

struct swap {
    struct p2p_request send, receive;
    MPI_Status *status; /* of a blocking one */
    bool needs_copy;    /* of one that is not */
};

static void run_swap(struct entry *entry, void *arguments)
{
    struct swap *swap = arguments;
    p2p_start(entry, &swap->receive);
    p2p_start(entry, &swap->send);
    request_wait(&swap->receive.request, entry->call);
    p2p_wait(entry, &swap->send, NULL);
    p2p_wait(entry, &swap->receive, swap->status);
}

static int swap_through_copy(struct entry *entry, struct swap *swap)
{
    if (entry->error)
        return entry->error;
    p2p_take_copy(&swap->send);
    perform_call(entry, swap->send.peer, data_size(&swap->send.data), run_swap, swap);
    free(swap->send.data.buffer);
    return entry->error;
}

ROUTINE(MPI_Sendrecv, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, int dest,
        int sendtag, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int source,
        int recvtag, MPI_Comm comm, MPI_Status *status)
{
    struct entry *entry = ENTER();
    struct swap swap;
    swap.status = status;
    prepare(entry, &swap.send, SEND_STANDARD, sendbuf, sendcount, sendtype, dest, sendtag, comm);
    prepare(entry, &swap.receive, RECEIVE, recvbuf, recvcount, recvtype, source, recvtag, comm);
    /* The receive is posted first, and must not overwrite what is still to be sent. */
    if (sendbuf == recvbuf && sendtype == recvtype)
        return swap_through_copy(entry, &swap);
    return perform_call(entry, swap.send.peer, data_size(&swap.send.data), run_swap, &swap);
}

ROUTINE(MPI_Sendrecv_replace, void *buf, MPI_Count count, MPI_Datatype datatype, int dest,
        int sendtag, int source, int recvtag, MPI_Comm comm, MPI_Status *status)
{
    struct entry *entry = ENTER();
    struct swap swap;
    swap.status = status;
    prepare(entry, &swap.send, SEND_STANDARD, buf, count, datatype, dest, sendtag, comm);
    prepare(entry, &swap.receive, RECEIVE, buf, count, datatype, source, recvtag, comm);
    return swap_through_copy(entry, &swap);
}

static void begin_swap(struct entry *entry, void *arguments)
{
    const struct swap *swap = arguments;
    struct p2p_request *receive = p2p_keep(&swap->receive), *send = p2p_keep(&swap->send);
    if (swap->needs_copy)
        p2p_take_copy(send);
    struct mpi_request **parts = allocate(2, sizeof(void *));
    parts[0] = &receive->request;
    parts[1] = &send->request;
    give_compound(entry, COMPOUND_OF_OWN, parts, 2);
    p2p_start(entry, receive);
    p2p_start(entry, send);
}

static int swap_in_background(struct entry *entry, struct swap *swap)
{
    require_pointer(entry, entry->request, "request");
    return perform_call(entry, swap->send.peer, data_size(&swap->send.data), begin_swap, swap);
}

ROUTINE(MPI_Isendrecv, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, int dest,
        int sendtag, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int source,
        int recvtag, MPI_Comm comm, MPI_Request *request)
{
    struct entry *entry = ENTER_NONBLOCKING(request);
    struct swap swap;
    swap.needs_copy = sendbuf == recvbuf && sendtype == recvtype;
    prepare(entry, &swap.send, SEND_STANDARD, sendbuf, sendcount, sendtype, dest, sendtag, comm);
    prepare(entry, &swap.receive, RECEIVE, recvbuf, recvcount, recvtype, source, recvtag, comm);
    return swap_in_background(entry, &swap);
}

ROUTINE(MPI_Isendrecv_replace, void *buf, MPI_Count count, MPI_Datatype datatype, int dest,
        int sendtag, int source, int recvtag, MPI_Comm comm, MPI_Request *request)
{
    struct entry *entry = ENTER_NONBLOCKING(request);
    struct swap swap;
    swap.needs_copy = true;
    prepare(entry, &swap.send, SEND_STANDARD, buf, count, datatype, dest, sendtag, comm);
    prepare(entry, &swap.receive, RECEIVE, buf, count, datatype, source, recvtag, comm);
    return swap_in_background(entry, &swap);
}

static void transfer_internally(struct entry *entry, enum p2p_mode mode, struct comm *comm,
                                struct data data, int rank, int tag)
{
    struct transfer transfer = {.status = NULL};
    p2p_prepare(entry, &transfer.p2p, mode, comm, data, rank, tag);
    transfer.p2p.envelope.context = context_of(comm, true);
    run_transfer(entry, &transfer);
}

void send_internally(struct entry *entry, struct comm *comm, int rank, int tag, const void *bytes,
                     size_t size)
{
    transfer_internally(entry, SEND_INTERNAL, comm, packed_data(bytes, size), rank, tag);
}

void receive_internally(struct entry *entry, struct comm *comm, int rank, int tag, void *bytes,
                        size_t size)
{
    transfer_internally(entry, RECEIVE, comm, packed_data(bytes, size), rank, tag);
}
