/* One side of a message: a send or a receive. */
#pragma once

#include "mpi/datatypes/buffer_rules.h"
#include "mpi/messages/matching.h"
#include "mpi/requests/request.h"

enum p2p_mode {
    RECEIVE,
    SEND_STANDARD,
    SEND_READY, /* a standard one, bar that --check insists on its receive */
    SEND_SYNCHRONOUS,
    SEND_FROM_ATTACHED, /* MPI_Bsend: a standard send of a copy goes on in its place */
    SEND_INTERNAL,      /* the library's own, which never waits */
};

enum progress { PENDING, HALF_OFFERED, COMPLETE };

struct p2p_request {
    struct mpi_request request;
    enum p2p_mode mode;
    struct data data;
    struct overhang overhang; /* of a receive, under --check */
    struct call prepared_by;  /* not the call that starts it, if it is persistent */
    struct envelope envelope;
    int peer_rank, peer;     /* the peer is a PE, or -1 if there is no one in particular */
    struct mailbox *mailbox; /* the receiver's */
    struct bell *bell;       /* its own PE's */
    bool is_cancelled, was_observed;
    _Atomic enum progress progress;
    _Atomic bool is_past_copying; /* of a send; see waiting_sends_leave_copies */

    /* A send's message, or the header and the piggyback of the one that a receive got. */
    struct mpi_message message;
    struct posted_receive posted;
    struct p2p_request *partner; /* during a shared copy */
    _Atomic int halves_left;     /* of it, in the receive */
    /* For observers: from the start of a receive to the end of a synchronous send. */
    struct piggyback answer;
    uint64_t id;                 /* of its request, for observers; set as it starts */
    struct mpi_message *matched; /* that a matched probe has taken for it; set as it starts */

    /* Of a send whose buffer is its own copy: the type that the data had. */
    struct datatype *original_type;
};

/* Its owner may free the request as soon as it is complete. */
static inline void announce(struct p2p_request *p2p, enum progress progress)
{
    struct bell *bell = p2p->bell;
    p2p->progress = progress;
    bell_ring_lightly(bell);
}

static inline size_t bytes_to_copy(const struct p2p_request *receive)
{
    size_t room = data_size(&receive->data) - receive->overhang.bytes;
    size_t size = receive->message.header.size;
    return size < room ? size : room;
}

static inline struct piggyback take_piggyback(struct piggyback *piggyback)
{
    struct piggyback taken = *piggyback;
    *piggyback = (struct piggyback){0};
    return taken;
}

/* Is given the request. */
buffer_lister p2p_list_buffer;

/* Completes a receive from a message that no send waits for. */
void deliver_buffered(struct p2p_request *receive, const struct header *header,
                      const struct data *data);
