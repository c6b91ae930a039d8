/* A started request as a request: advancing, concluding, cancelling and freeing it. */
#include "core/findings/finding.h"
#include "mpi/messages/p2p.h"
#include "mpi/requests/status.h"
#include "mpi/rules.h"

#include <stdlib.h>

enum { MOST_COPIES_LEFT = 1 << 16 };

static bool may_leave_copy(const struct p2p_request *p2p)
{
    return waiting_sends_leave_copies() && p2p->mode == SEND_STANDARD && !p2p->is_past_copying &&
           !p2p->request.attached_bytes && p2p->message.header.size <= LARGEST_BUFFERED_SEND;
}

/* The copy is a send of its own, so that its type is still compared with the receive's. */
static COLD void buffer(struct mpi_request *request)
{
    struct p2p_request *send = (struct p2p_request *)request, *copy = NULL;
    pthread_mutex_lock(&send->mailbox->lock);
    if (send->progress == PENDING && (send->message.links[0].queue || send->message.holder)) {
        copy = p2p_keep(send);
        p2p_take_copy(copy);
        copy->request.class = &p2p_class;
        copy->request.is_listed_open = false;
        copy->message.send = copy;
        send->message.piggyback = send->answer = (struct piggyback){0};
        if (send->message.holder)
            *send->message.holder = &copy->message;
        else
            matching_replace(&send->message, &copy->message);
        send->progress = COMPLETE;
    }
    pthread_mutex_unlock(&send->mailbox->lock);
    if (copy)
        request_orphan(this_pe->mpi, &copy->request);
}

static COLD void leave_copy(struct p2p_request *send)
{
    struct mpi_pe *pe = this_pe->mpi;
    send->is_past_copying = true;
    pthread_mutex_lock(&pe->lock);
    bool has_room = pe->orphan_count < MOST_COPIES_LEFT;
    pthread_mutex_unlock(&pe->lock);
    if (has_room)
        buffer(&send->request);
}

static bool is_due(const struct mpi_request *request)
{
    const struct p2p_request *p2p = (const struct p2p_request *)request;
    return p2p->progress != PENDING || (p2p->mode == RECEIVE && mailbox_has_drops(p2p->mailbox)) ||
           may_leave_copy(p2p);
}

static bool advance(struct mpi_request *request)
{
    struct p2p_request *p2p = (struct p2p_request *)request;
    while (p2p->progress != COMPLETE && is_due(request))
        if (p2p->progress == PENDING && p2p->mode == RECEIVE)
            mailbox_sort(p2p->mailbox);
        else if (may_leave_copy(p2p))
            leave_copy(p2p);
        else
            p2p_take_up_offer(p2p);
    return p2p->progress == COMPLETE;
}

static void forget_piggybacks(struct p2p_request *p2p)
{
    piggyback_release(take_piggyback(&p2p->message.piggyback));
    piggyback_release(take_piggyback(&p2p->answer));
}

static void notice_match(struct entry *entry, struct p2p_request *p2p)
{
    struct op op = p2p_op(p2p->mode == RECEIVE            ? OP_RECEIVED
                          : p2p->mode == SEND_SYNCHRONOUS ? OP_MATCH_SEEN
                                                          : OP_SENT,
                          p2p);
    op.call = entry->call;
    op.request = p2p->id;
    if (p2p->mode == RECEIVE) {
        op.peer = p2p->message.header.sender;
        op.bytes = bytes_to_copy(p2p);
        op.message.tag = p2p->message.header.envelope.tag;
        op.message.piggyback = &p2p->message.piggyback;
    }
    observe(&op);
    if (p2p->mode == RECEIVE && entry->op && !p2p->request.is_active && !entry->op->bytes) {
        entry->op->peer = op.peer;
        entry->op->bytes = op.bytes;
    }
}

static COLD void tell_observers(struct entry *entry, struct p2p_request *p2p)
{
    if (p2p->was_observed || p2p->peer_rank == MPI_PROC_NULL)
        return;
    p2p->was_observed = true;
    if (!p2p->is_cancelled &&
        (p2p->mode == RECEIVE || p2p->mode == SEND_SYNCHRONOUS || p2p->answer.passenger))
        notice_match(entry, p2p);
    if (p2p->id)
        notice_completion(entry->call, p2p->id, NULL, -1);
    forget_piggybacks(p2p);
}

static COLD void reject_truncation(struct entry *entry, const struct p2p_request *receive)
{
    const struct header *header = &receive->message.header;
    struct finding *finding = reject_in_detail(
        entry, MPI_ERR_TRUNCATE,
        "a message of %zu bytes from rank %d with tag %d is truncated: the buffer holds %zu",
        header->size, header->envelope.source, header->envelope.tag, data_size(&receive->data));
    if (!finding)
        return;
    if (receive->request.call.return_address != entry->call.return_address)
        finding_site_noted(finding, this_pe->number, receive->request.call, "%s began the receive",
                           receive->request.call.routine);
    finding_site_noted(finding, header->sender, header->call, "%s sent the message",
                       header->call.routine);
    finding_stop(finding);
}

static void conclude(struct entry *entry, struct mpi_request *request, MPI_Status *status)
{
    struct p2p_request *p2p = (struct p2p_request *)request;
    const struct header *header = &p2p->message.header;
    if (UNLIKELY(job.is_observed))
        tell_observers(entry, p2p);
    if (p2p->peer_rank == MPI_PROC_NULL) {
        status_fill(status, MPI_PROC_NULL, MPI_ANY_TAG, 0, false);
    } else if (p2p->mode != RECEIVE || p2p->is_cancelled) {
        status_fill(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0, p2p->is_cancelled);
    } else {
        status_fill(status, header->envelope.source, header->envelope.tag, bytes_to_copy(p2p),
                    false);
        if (UNLIKELY(p2p->overhang.bytes))
            settle_overhang(&p2p->overhang, p2p->prepared_by, &p2p->data, header->size);
        if (UNLIKELY(header->size > data_size(&p2p->data)))
            reject_truncation(entry, p2p);
        else if (assertions_must_hold() && header->size < data_size(&p2p->data) &&
                 hint_is_true(request->comm->hints, "mpi_assert_exact_length"))
            reject_leniently(entry, MPI_ERR_OTHER,
                             "a message of %zu bytes is received into %zu, though the communicator "
                             "has the hint mpi_assert_exact_length",
                             header->size, data_size(&p2p->data));
    }
}

void p2p_wait(struct entry *entry, struct p2p_request *p2p, MPI_Status *status)
{
    if (p2p->progress != COMPLETE || UNLIKELY(job.is_observed))
        request_wait(&p2p->request, entry->call);
    conclude(entry, &p2p->request, status);
}

static bool withdraw_receive(struct p2p_request *receive)
{
    if (!receive->posted.link.queue)
        return false;
    matching_withdraw(&receive->mailbox->matching, &receive->posted);
    return true;
}

/* A send may be complete and its message still unmatched, in a copy or in another send. */
static bool withdraw_message(struct p2p_request *send)
{
    struct matching *matching = &send->mailbox->matching;
    struct mpi_message *message =
        matching_find_ticket(matching, send->envelope, send->message.header.ticket);
    if (!message)
        return false;
    matching_remove(matching, message);
    if (!message->send) {
        piggyback_release(message->piggyback);
        free(message);
    } else if (message->send != send) {
        announce(message->send, COMPLETE);
    }
    return true;
}

static void withdraw(struct entry *entry, void *argument)
{
    (void)entry;
    struct p2p_request *p2p = argument;
    mailbox_lock_sorted(p2p->mailbox);
    if (p2p->mode == RECEIVE ? withdraw_receive(p2p) : withdraw_message(p2p)) {
        p2p->is_cancelled = true;
        announce(p2p, COMPLETE);
    }
    pthread_mutex_unlock(&p2p->mailbox->lock);
}

static void cancel(struct entry *entry, struct mpi_request *request)
{
    struct p2p_request *p2p = (struct p2p_request *)request;
    if (p2p->peer_rank == MPI_PROC_NULL)
        return;
    if (job.is_observed && p2p->id)
        perform_observed(entry, &(struct op){.kind = OP_CANCEL, .peer = -1, .request = p2p->id},
                         withdraw, p2p);
    else
        withdraw(entry, p2p);
}

static void restart(struct entry *entry, struct mpi_request *request)
{
    p2p_start(entry, (struct p2p_request *)request);
}

/* Nobody will look for the message of a freed receive, so it must not be left in the ring. */
static bool let_go(struct entry *entry, struct mpi_request *request)
{
    struct p2p_request *p2p = (struct p2p_request *)request;
    if (request->is_active && p2p->id)
        observe_notice((struct op){OP_REQUEST_FREED, .call = entry->call, .request = p2p->id});
    if (request->is_active && p2p->mode == RECEIVE && !advance(request))
        mailbox_close_ring(p2p->mailbox);
    return p2p->progress == COMPLETE;
}

static uint64_t number(const struct mpi_request *request)
{
    const struct p2p_request *p2p = (const struct p2p_request *)request;
    return p2p->mode == SEND_FROM_ATTACHED || p2p->mode == SEND_INTERNAL ||
                   p2p->peer_rank == MPI_PROC_NULL
               ? 0
               : p2p->id;
}

const struct request_class p2p_class = {is_due, advance, p2p_describe, conclude,        restart,
                                        cancel, let_go,  number,       .buffer = buffer};

void p2p_dispose(void *object)
{
    struct p2p_request *p2p = object;
    if (p2p->original_type)
        free(p2p->data.buffer);
    if (p2p->overhang.finding)
        finding_free(p2p->overhang.finding);
    forget_piggybacks(p2p);
    object_release(p2p->original_type);
    object_release(p2p->data.type);
    object_release(p2p->request.comm);
}

struct p2p_request *p2p_keep(const struct p2p_request *model)
{
    object_retain(model->data.type);
    return request_keep(&model->request, sizeof *model, p2p_dispose);
}
