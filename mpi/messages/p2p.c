#include "mpi/messages/p2p.h"

#include "core/findings/finding.h"
#include "mpi/datatypes/signature.h"
#include "mpi/rules.h"

#include <stdlib.h>
#include <sys/param.h>

enum { BYTES_WORTH_SHARING = 16384, MOST_CHOICES = 64, MESSAGES_SEARCHED_FOR_CHOICES = 256 };

/* For the thread that is starting it: nobody can be waiting yet. */
static void complete_at_once(struct p2p_request *p2p)
{
    atomic_store_explicit(&p2p->progress, COMPLETE, memory_order_release);
}

static void list_both_buffers(const void *context, struct blame *blame)
{
    const struct p2p_request *const *sides = context;
    p2p_list_buffer(sides[0], blame);
    p2p_list_buffer(sides[1], blame);
}

static ALWAYS_INLINE void copy_between(const struct p2p_request *send,
                                       const struct p2p_request *receive, size_t first, size_t size)
{
    const struct p2p_request *sides[] = {send, receive};
    begin_using_buffers(list_both_buffers, sides);
    data_copy(&receive->data, &send->data, first, size);
    end_using_buffers();
}

/* Each side always has the same half, which therefore stays in its core's cache. */
static void copy_half(struct p2p_request *send, struct p2p_request *receive,
                      const struct p2p_request *whose)
{
    size_t size = bytes_to_copy(receive), middle = size / 2 / CACHE_LINE * CACHE_LINE;
    if (whose == receive)
        copy_between(send, receive, 0, middle);
    else
        copy_between(send, receive, middle, size - middle);
}

/* Unless the other side is done as well, it may complete both at any moment after this. */
static void finish_halves(struct p2p_request *send, struct p2p_request *receive, int halves)
{
    if (atomic_fetch_sub(&receive->halves_left, halves) == halves) {
        announce(send, COMPLETE);
        announce(receive, COMPLETE);
    }
}

static bool claim_offer(struct p2p_request *p2p)
{
    return atomic_compare_exchange_strong(&p2p->progress, &(enum progress){HALF_OFFERED}, PENDING);
}

static void share_copy(struct p2p_request *send, struct p2p_request *receive,
                       struct p2p_request *own)
{
    struct p2p_request *other = own == send ? receive : send;
    atomic_store_explicit(&receive->halves_left, 2, memory_order_relaxed);
    other->partner = own;
    announce(other, HALF_OFFERED);
    copy_half(send, receive, own);
    bool is_alone = claim_offer(other);
    if (is_alone)
        copy_half(send, receive, other);
    finish_halves(send, receive, is_alone ? 2 : 1);
}

void p2p_take_up_offer(struct p2p_request *own)
{
    if (!claim_offer(own))
        return;
    struct p2p_request *send = own->mode == RECEIVE ? own->partner : own;
    struct p2p_request *receive = own->mode == RECEIVE ? own : own->partner;
    copy_half(send, receive, own);
    finish_halves(send, receive, 1);
}

static COLD void check_types(const struct p2p_request *send, const struct p2p_request *receive)
{
    const struct comm *comm = receive->request.comm;
    compare_signatures(
        (struct typed_site){send->original_type ? send->original_type : send->data.type,
                            send->message.header.sender, send->request.call},
        (struct typed_site){receive->data.type, comm_pe(comm), receive->request.call},
        bytes_to_copy(receive));
}

static bool may_be_buffered(const struct p2p_request *send)
{
    return send->mode == SEND_INTERNAL ||
           (send->mode != SEND_SYNCHRONOUS && sends_may_be_buffered() &&
            send->message.header.size <= largest_buffered_send(send));
}

static void deliver_matched(void *send, void *receive)
{
    copy_between(send, receive, 0, bytes_to_copy(receive));
    announce(receive, COMPLETE);
}

static void release_matched(void *send)
{
    announce(send, COMPLETE);
}

static COLD bool model_carries(struct p2p_request *send, struct p2p_request *receive)
{
    const struct header *header = &send->message.header;
    return active_model->carry(&(struct match){header->sender, send->peer, header->size,
                                               deliver_matched, release_matched, send, receive});
}

/* The two have been matched by the thread that is starting `own`. */
static void carry(struct p2p_request *send, struct p2p_request *receive, struct p2p_request *own)
{
    receive->message.header = send->message.header;
    if (UNLIKELY(job.is_observed)) {
        receive->message.piggyback = take_piggyback(&send->message.piggyback);
        if (!may_be_buffered(send) || send->request.attached_bytes)
            send->answer = take_piggyback(&receive->answer);
    }
    if (signatures_must_match())
        check_types(send, receive);
    if (model_is_on() && model_carries(send, receive))
        return;
    size_t size = bytes_to_copy(receive);
    if (size >= BYTES_WORTH_SHARING && !is_oversubscribed() && !job.is_observed) {
        share_copy(send, receive, own);
        return;
    }
    copy_between(send, receive, 0, size);
    announce(own == send ? receive : send, COMPLETE);
    complete_at_once(own);
}

/* Under the mailbox's lock. */
static bool has_room_for_copy(const struct p2p_request *send)
{
    return send->mailbox->matching.buffered_bytes < MOST_BUFFERED_BYTES ||
           send->mode == SEND_INTERNAL;
}

static COLD struct finding *unready_finding(struct call call, int rank)
{
    struct finding *finding = finding_new(
        FINDING_MPI_ERROR, "%s is called with no sign that rank %d has posted the receive",
        call.routine, rank);
    finding_site(finding, this_pe->number, call);
    finding_help(finding, "use MPI_Send, or wait for a message that says the receive is posted");
    return finding;
}

/* With a wildcard, another sender may have taken the receive that this one knows of. */
static COLD void check_readiness(const struct p2p_request *send, const struct p2p_request *receive)
{
    if (receive->envelope.source == MPI_ANY_SOURCE ||
        !observers_rule_out_order(&receive->answer, &send->message.piggyback))
        return;
    struct finding *finding = unready_finding(send->request.call, send->peer_rank);
    finding_detail(finding, "in this run the receive came first, but nothing makes it do so");
    finding_report(finding);
}

static void send_through_queues(struct p2p_request *send)
{
    struct mailbox *mailbox = send->mailbox;
    struct mpi_message *message = &send->message;
    bool is_ready = send->mode == SEND_READY && ready_sends_need_receives();
    mailbox_lock_sorted(mailbox);
    struct posted_receive *receive = matching_take_receive(&mailbox->matching, send->envelope);
    if (!receive && may_be_buffered(send) && has_room_for_copy(send)) {
        mailbox_file_copy(mailbox, &message->header, &send->data)->piggyback =
            take_piggyback(&message->piggyback);
        complete_at_once(send);
    } else if (!receive) {
        message->send = send;
        message->was_probed = false;
        message->holder = NULL;
        mailbox_file(mailbox, message);
    }
    pthread_mutex_unlock(&mailbox->lock);
    if (receive && is_ready)
        check_readiness(send, CONTAINER_OF(receive, struct p2p_request, posted));
    if (receive)
        carry(send, CONTAINER_OF(receive, struct p2p_request, posted), send);
    else if (is_ready)
        finding_report(unready_finding(send->request.call, send->peer_rank));
}

/* Any sender's earliest message may be taken. */
static COLD struct mpi_message *choose_sender(struct mpi_message *message, struct envelope pattern)
{
    struct mpi_message *choices[MOST_CHOICES];
    uint8_t senders_seen[MAX_PES / CHAR_BIT];
    memset(senders_seen, 0, (size_t)howmany(job.npes, CHAR_BIT));
    size_t count = 0;
    for (int searched = 0;
         message && count < MOST_CHOICES && searched < MESSAGES_SEARCHED_FOR_CHOICES;
         searched++, message = matching_next(message, pattern)) {
        if (isset(senders_seen, message->header.sender))
            continue;
        if (message->was_probed)
            return message;
        setbit(senders_seen, message->header.sender);
        choices[count++] = message;
    }
    return choices[observe_choice(count)];
}

struct mpi_message *choose_message(struct mailbox *mailbox, struct envelope pattern, int sender)
{
    struct mpi_message *first = matching_first(&mailbox->matching, pattern);
    if (UNLIKELY(sender != ANY_SENDER)) {
        while (first && first->header.sender != sender)
            first = matching_next(first, pattern);
        return first;
    }
    if (UNLIKELY(job.is_observed) && first && pattern.source == MPI_ANY_SOURCE &&
        observers_schedule())
        return choose_sender(first, pattern);
    return first;
}

static void take_message(struct p2p_request *receive, struct mpi_message *message)
{
    if (message->send) {
        carry(message->send, receive, receive);
        return;
    }
    struct data data = packed_data(message + 1, message->header.size);
    receive->message.piggyback = message->piggyback;
    deliver_buffered(receive, &message->header, &data);
    free(message);
}

static void post_receive(struct p2p_request *receive, int sender)
{
    struct mailbox *mailbox = receive->mailbox;
    pthread_mutex_lock(&mailbox->lock);
    struct mpi_message *message = choose_message(mailbox, receive->envelope, sender);
    if (message)
        matching_remove(&mailbox->matching, message);
    else
        matching_post(&mailbox->matching, &receive->posted, receive->envelope);
    pthread_mutex_unlock(&mailbox->lock);
    if (message)
        take_message(receive, message);
}

struct op p2p_op(enum op_kind kind, struct p2p_request *p2p)
{
    int tag = p2p->envelope.tag;
    return (struct op){
        .kind = kind,
        .peer = p2p->peer,
        .call = p2p->request.call,
        .bytes = kind == OP_SEND ? data_size(&p2p->data) : 0,
        .is_nonblocking = p2p->request.is_active,
        .arguments = p2p,
        /* An overhang would seem to cover the buffer's neighbours. */
        .message = {.buffer = p2p->overhang.bytes ? buffer_of(region_of(NULL, 1, 0))
                                                  : data_buffer(&p2p->data),
                    .channel = p2p->envelope.context,
                    .tag = tag == MPI_ANY_TAG ? ANY_MESSAGE_TAG : tag,
                    .is_synchronous = p2p->mode == SEND_SYNCHRONOUS,
                    .is_ready = p2p->mode == SEND_READY,
                    .may_be_buffered = p2p->mode == SEND_STANDARD && !p2p->request.attached_bytes,
                    .sender = ANY_SENDER,
                    .piggyback = kind == OP_SEND ? &p2p->message.piggyback : &p2p->answer},
    };
}

/* Observers may have it start late, when its owner is waiting for it already. */
static void perform_start(struct op *op)
{
    struct p2p_request *p2p = op->arguments;
    struct bell *bell = p2p->bell;
    if (op->kind == OP_SEND)
        send_through_queues(p2p);
    else if (p2p->matched)
        take_message(p2p, p2p->matched);
    else
        post_receive(p2p, op->message.sender);
    atomic_thread_fence(memory_order_seq_cst);
    bell_ring_lightly(bell);
}

static void perform_send_of_copy(struct op *op)
{
    struct mpi_message *copy = op->arguments;
    struct data data = packed_data(copy + 1, copy->header.size);
    struct mailbox *mailbox = mailbox_of(op->peer);
    mailbox_lock_sorted(mailbox);
    struct posted_receive *posted =
        matching_take_receive(&mailbox->matching, copy->header.envelope);
    if (!posted)
        mailbox_file_copy(mailbox, &copy->header, &data)->piggyback = copy->piggyback;
    pthread_mutex_unlock(&mailbox->lock);
    if (posted) {
        struct p2p_request *receive = CONTAINER_OF(posted, struct p2p_request, posted);
        receive->message.piggyback = copy->piggyback;
        deliver_buffered(receive, &copy->header, &data);
    }
}

/* The send is complete, and its message still on its way. */
static void *copy_source(struct op *op)
{
    struct p2p_request *send = op->arguments;
    struct mpi_message *copy = message_with_copy(&send->message.header, &send->data);
    copy->piggyback = take_piggyback(&send->message.piggyback);
    op->arguments = copy;
    op->perform = perform_send_of_copy;
    announce(send, COMPLETE);
    return copy;
}

static struct op send_op(struct p2p_request *send)
{
    struct op op = p2p_op(OP_SEND, send);
    const struct comm *comm = send->request.comm;
    /* A window's own messages follow what has been fenced on it. */
    op.queue = comm->window ? &comm->queue : NULL;
    op.request = send->id = new_request_id();
    op.perform = perform_start;
    if (may_be_buffered(send) && observers_schedule()) {
        pthread_mutex_lock(&send->mailbox->lock);
        op.copy_source = has_room_for_copy(send) ? copy_source : NULL;
        pthread_mutex_unlock(&send->mailbox->lock);
    }
    return op;
}

static COLD void observe_send(struct p2p_request *send)
{
    struct op op = send_op(send);
    observe(&op);
}

static COLD void observe_receive(struct p2p_request *receive, struct mpi_message *matched)
{
    struct op op = p2p_op(OP_RECEIVE, receive);
    op.request = receive->id = new_request_id();
    op.perform = perform_start;
    op.message.is_matched = matched;
    op.message.matched_send = matched && matched->send ? matched->send->id : 0;
    receive->matched = matched;
    observe(&op);
}

static void dispatch(struct p2p_request *send)
{
    const struct header *header = &send->message.header;
    if (UNLIKELY(job.is_observed))
        observe_send(send);
    else if (header->size <= CELL_BYTES && may_be_buffered(send) &&
             mailbox_drop(send->peer, header, &send->data))
        complete_at_once(send);
    else
        send_through_queues(send);
}

/* To observers, the program's buffer is read within the call. */
void p2p_dispatch_copy(struct p2p_request *copy, struct p2p_request *original)
{
    if (!job.is_observed) {
        dispatch(copy);
        return;
    }
    struct op op = send_op(copy);
    original->id = op.request;
    op.is_nonblocking = false;
    op.message.buffer = data_buffer(&original->data);
    observe(&op);
}

static void start_send(struct entry *entry, struct p2p_request *send)
{
    send->message.header =
        (struct header){send->envelope, send->request.call, data_size(&send->data), this_pe->number,
                        entry->is_nonblocking ? ++entry->pe->tickets : 0};
    atomic_store_explicit(&send->is_past_copying, false, memory_order_relaxed);
    if (send->mode == SEND_FROM_ATTACHED) {
        start_from_attached_buffer(entry, send);
        complete_at_once(send);
    } else {
        dispatch(send);
    }
}

void p2p_start(struct entry *entry, struct p2p_request *p2p)
{
    p2p->is_cancelled = p2p->was_observed = false;
    atomic_store_explicit(&p2p->progress, PENDING, memory_order_relaxed);
    if (p2p->peer_rank == MPI_PROC_NULL)
        complete_at_once(p2p);
    else if (p2p->mode != RECEIVE)
        start_send(entry, p2p);
    else if (UNLIKELY(job.is_observed))
        observe_receive(p2p, NULL);
    else
        post_receive(p2p, ANY_SENDER);
}

void p2p_start_matched(struct p2p_request *receive, struct mpi_message *message)
{
    if (UNLIKELY(job.is_observed))
        observe_receive(receive, message);
    else
        take_message(receive, message);
}
