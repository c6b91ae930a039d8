/* An exchange is one side of a message: a send or a receive.
 *
 * Whichever side comes second finds the other in the receiver's mailbox, copies from buffer to
 * buffer and completes both. It offers half of a large copy to the first side, in case that is
 * waiting, and does that half too if the offer is not taken up. A small standard send that finds no
 * receive leaves a copy behind and is complete. */
#pragma once

#include "core/job/attributes.h"
#include "mpi/messages/mailbox.h"
#include "mpi/requests/request.h"

enum {
    LARGEST_BUFFERED_SEND = 16384,
    /* Past this much in one mailbox, sends wait, so a fast sender cannot use up the memory. */
    MOST_BUFFERED_BYTES = 256 << 20,
};

enum exchange_mode {
    RECEIVE,
    SEND_STANDARD,
    SEND_READY, /* a standard one, bar that --check insists on its receive */
    SEND_SYNCHRONOUS,
    SEND_FROM_ATTACHED, /* MPI_Bsend: a standard send of a copy goes on in its place */
    SEND_INTERNAL,      /* the library's own, which never waits */
};

enum progress { PENDING, HALF_OFFERED, COMPLETE };

struct exchange {
    struct request request;
    enum exchange_mode mode;
    struct data data;
    struct call prepared_by; /* not the call that starts it, if it is persistent */
    struct envelope envelope;
    int peer_rank, peer;     /* the peer is a PE, or -1 if there is no one in particular */
    struct mailbox *mailbox; /* the receiver's */
    struct bell *bell;       /* its own PE's */
    bool is_cancelled, was_observed;
    _Atomic enum progress progress;

    /* A send's message, or the header and the piggyback of the one that a receive got. */
    struct message message;
    struct posted_receive posted;
    struct exchange *partner; /* during a shared copy */
    _Atomic int halves_left;  /* of it, in the receive */
    /* For observers: from the start of a receive to the end of a synchronous send. */
    struct piggyback answer;
    uint64_t id;             /* of its request, for observers; set as it starts */
    struct message *matched; /* that a matched probe has taken for it; set as it starts */

    /* Of a send whose buffer is its own copy: the type that the data had. */
    struct datatype *original_type;
};

extern const struct request_class exchange_class;

/* The library's own messages have contexts apart from the program's. */
static inline uint64_t context_of(const struct comm *comm, bool is_internal)
{
    return 2 * comm->group->id + is_internal;
}

static inline bool is_internal(struct envelope envelope)
{
    return envelope.context % 2;
}

static inline bool is_tag(int tag)
{
    return tag >= 0 && tag <= LARGEST_TAG;
}

static inline bool require_tag(struct entry *entry, int tag)
{
    if (UNLIKELY(!is_tag(tag)))
        reject(entry, MPI_ERR_TAG, "the tag is %d", tag);
    return !entry->error;
}

/* Its owner may free the exchange as soon as it is complete. */
static inline void announce(struct exchange *exchange, enum progress progress)
{
    struct bell *bell = exchange->bell;
    exchange->progress = progress;
    bell_ring_lightly(bell);
}

static inline size_t bytes_to_copy(const struct exchange *receive)
{
    size_t room = data_size(&receive->data), size = receive->message.header.size;
    return size < room ? size : room;
}

static inline struct piggyback take_piggyback(struct piggyback *piggyback)
{
    struct piggyback taken = *piggyback;
    *piggyback = (struct piggyback){0};
    return taken;
}

/* Checks the arguments, and prepares an exchange that is not started. */
void exchange_prepare(struct entry *entry, struct exchange *exchange, enum exchange_mode mode,
                      struct comm *comm, struct data data, int rank, int tag);

/* Makes a prepared send work from a copy of its data, which is from allocate. */
void exchange_take_copy(struct exchange *send);

/* A lasting copy of a prepared exchange, with a handle. */
struct exchange *exchange_keep(const struct exchange *model);

void exchange_start(struct entry *entry, struct exchange *exchange);
/* Starts a receive on a message that is out of the queues already. */
void exchange_start_matched(struct exchange *receive, struct message *message);
/* Copies its half, unless the offer has been taken back. */
void exchange_take_up_offer(struct exchange *own);
/* Waits for one on the stack, and concludes it. */
void exchange_wait(struct entry *entry, struct exchange *exchange, MPI_Status *status);

/* Completes a receive from a message that no send waits for. */
void deliver_buffered(struct exchange *receive, const struct header *header,
                      const struct data *data);

/* Under the mailbox's lock: the message that a receive or a probe is to take, or NULL. */
struct message *choose_message(struct mailbox *mailbox, struct envelope pattern);

/* Starts the copy that a buffered send has made, whose header is written. */
void exchange_dispatch_copy(struct exchange *copy, struct exchange *original);
void start_from_attached_buffer(struct entry *entry, struct exchange *send);

/* For observers: a send, a receive or a probe, with nothing to perform yet. */
struct op exchange_op(enum op_kind kind, struct exchange *exchange);

/* As for a wait. */
void describe_exchange(const struct request *request, FILE *out);

/* The library's own messages. */
void send_internally(struct entry *entry, struct comm *comm, int rank, int tag, const void *bytes,
                     size_t size);
void receive_internally(struct entry *entry, struct comm *comm, int rank, int tag, void *bytes,
                        size_t size);
/* Tells whether the message is there, having waited for it if asked to. */
bool probe_internally(struct entry *entry, struct comm *comm, int rank, int tag, bool waits);
