/* A started exchange as a request: advancing, concluding, cancelling and freeing it. */
#include "core/findings/finding.h"
#include "mpi/messages/exchange.h"
#include "mpi/requests/status.h"

#include <stdlib.h>

static bool is_due(const struct request *request)
{
    const struct exchange *exchange = (const struct exchange *)request;
    return exchange->progress != PENDING ||
           (exchange->mode == RECEIVE && mailbox_has_drops(exchange->mailbox));
}

static bool advance(struct request *request)
{
    struct exchange *exchange = (struct exchange *)request;
    while (exchange->progress != COMPLETE && is_due(request))
        if (exchange->progress == PENDING && exchange->mode == RECEIVE)
            mailbox_sort(exchange->mailbox);
        else
            exchange_take_up_offer(exchange);
    return exchange->progress == COMPLETE;
}

static void forget_piggybacks(struct exchange *exchange)
{
    free(take_piggyback(&exchange->message.piggyback).order);
    free(take_piggyback(&exchange->answer).order);
}

static void notice_match(struct entry *entry, struct exchange *exchange)
{
    struct op op = exchange_op(exchange->mode == RECEIVE ? OP_RECEIVED : OP_MATCH_SEEN, exchange);
    op.call = entry->call;
    op.request = exchange->id;
    if (exchange->mode == RECEIVE) {
        op.peer = exchange->message.header.sender;
        op.bytes = bytes_to_copy(exchange);
        op.message.tag = exchange->message.header.envelope.tag;
        op.message.piggyback = &exchange->message.piggyback;
    }
    observe(&op);
    if (exchange->mode == RECEIVE && entry->op && !exchange->request.is_active &&
        !entry->op->bytes) {
        entry->op->peer = op.peer;
        entry->op->bytes = op.bytes;
    }
}

static COLD void tell_observers(struct entry *entry, struct exchange *exchange)
{
    if (exchange->was_observed || exchange->peer_rank == MPI_PROC_NULL)
        return;
    exchange->was_observed = true;
    if (!exchange->is_cancelled &&
        (exchange->mode == RECEIVE || exchange->mode == SEND_SYNCHRONOUS))
        notice_match(entry, exchange);
    if (exchange->id)
        notice_completion(entry->call, exchange->id, NULL, -1);
    forget_piggybacks(exchange);
}

static COLD void reject_truncation(struct entry *entry, const struct exchange *receive)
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

static void conclude(struct entry *entry, struct request *request, MPI_Status *status)
{
    struct exchange *exchange = (struct exchange *)request;
    const struct header *header = &exchange->message.header;
    if (UNLIKELY(job.is_observed))
        tell_observers(entry, exchange);
    if (exchange->peer_rank == MPI_PROC_NULL) {
        status_fill(status, MPI_PROC_NULL, MPI_ANY_TAG, 0, false);
    } else if (exchange->mode != RECEIVE || exchange->is_cancelled) {
        status_fill(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0, exchange->is_cancelled);
    } else {
        status_fill(status, header->envelope.source, header->envelope.tag, bytes_to_copy(exchange),
                    false);
        if (UNLIKELY(header->size > data_size(&exchange->data)))
            reject_truncation(entry, exchange);
    }
}

void exchange_wait(struct entry *entry, struct exchange *exchange, MPI_Status *status)
{
    if (exchange->progress != COMPLETE)
        request_wait(&exchange->request, entry->call);
    conclude(entry, &exchange->request, status);
}

static bool withdraw_receive(struct exchange *receive)
{
    if (!receive->posted.link.queue)
        return false;
    matching_withdraw(&receive->mailbox->matching, &receive->posted);
    return true;
}

/* A send may be complete and its message still unmatched, in a copy or in another send. */
static bool withdraw_message(struct exchange *send)
{
    struct matching *matching = &send->mailbox->matching;
    struct message *message =
        matching_find_ticket(matching, send->envelope, send->message.header.ticket);
    if (!message)
        return false;
    matching_remove(matching, message);
    if (!message->send) {
        free(message->piggyback.order);
        free(message);
    } else if (message->send != send) {
        announce(message->send, COMPLETE);
    }
    return true;
}

static void withdraw(struct entry *entry, void *argument)
{
    (void)entry;
    struct exchange *exchange = argument;
    mailbox_lock_sorted(exchange->mailbox);
    if (exchange->mode == RECEIVE ? withdraw_receive(exchange) : withdraw_message(exchange)) {
        exchange->is_cancelled = true;
        announce(exchange, COMPLETE);
    }
    pthread_mutex_unlock(&exchange->mailbox->lock);
}

static void cancel(struct entry *entry, struct request *request)
{
    struct exchange *exchange = (struct exchange *)request;
    if (exchange->peer_rank == MPI_PROC_NULL)
        return;
    if (job.is_observed && exchange->id)
        perform_observed(entry,
                         &(struct op){.kind = OP_CANCEL, .peer = -1, .request = exchange->id},
                         withdraw, exchange);
    else
        withdraw(entry, exchange);
}

static void restart(struct entry *entry, struct request *request)
{
    exchange_start(entry, (struct exchange *)request);
}

/* Nobody will look for the message of a freed receive, so it must not be left in the ring. */
static bool let_go(struct entry *entry, struct request *request)
{
    (void)entry;
    struct exchange *exchange = (struct exchange *)request;
    if (request->is_active && exchange->mode == RECEIVE && !advance(request))
        mailbox_close_ring(exchange->mailbox);
    return exchange->progress == COMPLETE;
}

const struct request_class exchange_class = {is_due, advance, describe_exchange, conclude, restart,
                                             cancel, let_go};

static void dispose_exchange(void *object)
{
    struct exchange *exchange = object;
    if (exchange->original_type)
        free(exchange->data.buffer);
    forget_piggybacks(exchange);
    object_release(exchange->original_type);
    object_release(exchange->data.type);
    object_release(exchange->request.comm);
}

struct exchange *exchange_keep(const struct exchange *model)
{
    object_retain(model->data.type);
    return request_keep(&model->request, sizeof *model, dispose_exchange);
}
