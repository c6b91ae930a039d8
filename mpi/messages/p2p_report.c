/* What a blocked send, receive or probe waits for, and what is pending that nearly fits it. */
#include "core/symbols/symbols.h"
#include "mpi/messages/p2p.h"
#include "mpi/rules.h"

enum { MOST_NEAR_FITS = 4 };

struct search {
    const struct p2p_request *p2p;
    FILE *out;
    int found;
};

static void print_tag(FILE *out, int tag)
{
    if (tag == MPI_ANY_TAG)
        fputs("with any tag", out);
    else
        fprintf(out, "with tag %d", tag);
}

static void print_source_and_tag(FILE *out, struct envelope envelope)
{
    if (envelope.source == MPI_ANY_SOURCE)
        fputs("from any rank ", out);
    else
        fprintf(out, "from rank %d ", envelope.source);
    print_tag(out, envelope.tag);
}

/* The one thing that keeps the two apart, or NULL if there is more. Ranks differ from one
 * communicator to another, so sources are compared as PEs. */
static const char *sole_difference(const struct header *message, const struct p2p_request *receive)
{
    struct envelope pattern = receive->envelope;
    bool source = pattern.source != MPI_ANY_SOURCE && receive->peer != message->sender;
    bool tag = pattern.tag != MPI_ANY_TAG && pattern.tag != message->envelope.tag;
    bool context = pattern.context != message->envelope.context;
    if (source + tag + context != 1 || is_internal(pattern) || is_internal(message->envelope))
        return NULL;
    if (!context)
        return source ? "source" : "tag";
    uint64_t turns[] = {pattern.context >> TURN_SHIFT, message->envelope.context >> TURN_SHIFT};
    if (turns[0] == turns[1])
        return "communicator";
    if ((uint32_t)pattern.context != (uint32_t)message->envelope.context)
        return NULL;
    return turns[0] && turns[1]
               ? "place among the partitioned requests, which pair up in the order "
                 "in which they were made"
               : "kind, since a partitioned request matches no other";
}

static void print_call_and_difference(FILE *out, struct call call, const char *difference)
{
    fprintf(out, " (%s at ", call.routine);
    symbols_print_line(out, call.return_address);
    fprintf(out, ") differs only in its %s", difference);
}

static void consider_message(struct search *search, const struct header *header)
{
    const char *difference = sole_difference(header, search->p2p);
    if (!difference || ++search->found > MOST_NEAR_FITS)
        return;
    fprintf(search->out, "\nan unmatched message of %zu bytes ", header->size);
    print_source_and_tag(search->out, header->envelope);
    print_call_and_difference(search->out, header->call, difference);
}

static void consider_receive(struct search *search, const struct p2p_request *receive)
{
    const char *difference = sole_difference(&search->p2p->message.header, receive);
    if (!difference || ++search->found > MOST_NEAR_FITS)
        return;
    fputs("\nan unmatched receive there ", search->out);
    print_source_and_tag(search->out, receive->envelope);
    print_call_and_difference(search->out, receive->request.call, difference);
}

static void consider(const struct mpi_message *message, const struct posted_receive *receive,
                     void *context)
{
    struct search *search = context;
    if (search->p2p->mode == RECEIVE && message)
        consider_message(search, &message->header);
    else if (search->p2p->mode != RECEIVE && receive)
        consider_receive(search, CONTAINER_OF(receive, struct p2p_request, posted));
}

static void count_waiting_send(const struct mpi_message *message,
                               const struct posted_receive *receive, void *context)
{
    (void)receive;
    ((struct search *)context)->found += message && message->send;
}

/* After a crash the lock may be held for good, and the report must still be written. */
static int search_mailbox(struct mailbox *mailbox, matching_visitor *visit, struct search search)
{
    if (pthread_mutex_trylock(&mailbox->lock) != 0)
        return 0;
    matching_visit(&mailbox->matching, visit, &search);
    pthread_mutex_unlock(&mailbox->lock);
    return search.found;
}

static bool is_sent_to_meanwhile(const struct p2p_request *send)
{
    return search_mailbox(mailbox_of(comm_pe(send->request.comm)), count_waiting_send,
                          (struct search){0});
}

static void explain_waiting_send(const struct p2p_request *send, FILE *out)
{
    if (send->mode == SEND_SYNCHRONOUS)
        return;
    if (!sends_may_be_buffered())
        fputs("\nunder --check no send is buffered, and MPI does not promise that any is", out);
    else if (send->message.header.size > largest_buffered_send(send))
        fprintf(out, "\na send of more than %zu bytes is not buffered",
                largest_buffered_send(send));
    else
        fprintf(out, "\n%d MiB of messages are buffered there already", MOST_BUFFERED_BYTES >> 20);
}

void p2p_describe(const struct mpi_request *request, FILE *out)
{
    const struct p2p_request *p2p = (const struct p2p_request *)request;
    if (is_internal(p2p->envelope)) {
        fprintf(out, "for rank %d to make the matching call", p2p->peer_rank);
        if (request->comm == job.pes[comm_pe(request->comm)].mpi->everyone)
            fputs(" with the same group and string tag", out);
        else if (!request->comm->window)
            fprintf(out, " with tag %d", p2p->envelope.tag);
    } else if (p2p->mode == RECEIVE) {
        fputs("for a message ", out);
        print_source_and_tag(out, p2p->envelope);
    } else {
        fprintf(out, "for rank %d to receive %zu bytes ", p2p->peer_rank, p2p->message.header.size);
        print_tag(out, p2p->envelope.tag);
    }
    fprintf(out, " on %s", comm_label(request->comm));
    if (p2p->peer >= 0 && is_intercomm(request->comm))
        fprintf(out, ", whose remote rank %d is PE %d", p2p->peer_rank, p2p->peer);
    if (p2p->peer >= 0 && job.pes[p2p->peer].has_exited)
        fprintf(out, ", but PE %d has already exited", p2p->peer);
    if (p2p->mode != RECEIVE)
        explain_waiting_send(p2p, out);
    int near_fits = search_mailbox(p2p->mailbox, consider, (struct search){p2p, out, 0});
    if (near_fits > MOST_NEAR_FITS)
        fprintf(out, "\nand %d more nearly fit", near_fits - MOST_NEAR_FITS);
    if (!near_fits && p2p->mode != RECEIVE && is_sent_to_meanwhile(p2p))
        fputs("\na send to this rank waits as well; use MPI_Sendrecv, or post MPI_Irecv first",
              out);
}
