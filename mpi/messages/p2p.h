/* The point-to-point protocol.
 *
 * Whichever side comes second finds the other in the receiver's mailbox, copies from buffer to
 * buffer and completes both. It offers half of a large copy to the first side, in case that is
 * waiting, and does that half too if the offer is not taken up. A small standard send that finds no
 * receive leaves a copy behind and is complete. */
#pragma once

#include "core/job/attributes.h"
#include "core/job/model.h"
#include "mpi/messages/mailbox.h"
#include "mpi/messages/p2p_request.h"

enum {
    LARGEST_BUFFERED_SEND = 16384,
    /* Past this much in one mailbox, sends wait, so a fast sender cannot use up the memory. */
    MOST_BUFFERED_BYTES = 256 << 20,
};

static ALWAYS_INLINE size_t largest_buffered_send(const struct p2p_request *send)
{
    return model_is_on() ? active_model->eager_limit(send->message.header.sender, send->peer)
                         : LARGEST_BUFFERED_SEND;
}

extern const struct request_class p2p_class;

/* The library's own messages have contexts apart from the program's. */
static inline uint64_t context_of(const struct comm *comm, bool is_internal)
{
    return 2 * comm->group->id + is_internal;
}

/* So has each pair of a partitioned send and its receive, by their turn, which counts from 1. */
enum { TURN_SHIFT = 32 };

static inline uint64_t partitioned_context(const struct comm *comm, uint32_t turn)
{
    return (uint64_t)turn << TURN_SHIFT ^ context_of(comm, false);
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
        reject(entry, MPI_ERR_TAG, "the tag is %d", to_program(CONSTANT_TAG, tag));
    return !entry->error;
}

/* Checks the arguments, and prepares a request that is not started. */
void p2p_prepare(struct entry *entry, struct p2p_request *p2p, enum p2p_mode mode,
                 struct comm *comm, struct data data, int rank, int tag);

/* Makes a prepared send work from a copy of its data, which is from allocate. */
void p2p_take_copy(struct p2p_request *send);

/* A lasting copy of a prepared request, with a handle. */
struct p2p_request *p2p_keep(const struct p2p_request *model);
void p2p_dispose(void *object);

/* Under --check: the communicator has no hint which asserts that no such wildcard is used. */
COLD void check_wildcards(struct entry *entry, const struct comm *comm, int rank, int tag);

void p2p_start(struct entry *entry, struct p2p_request *p2p);
/* Starts a receive on a message that is out of the queues already. */
void p2p_start_matched(struct p2p_request *receive, struct mpi_message *message);
/* Copies its half, unless the offer has been taken back. */
void p2p_take_up_offer(struct p2p_request *own);
/* Waits for one on the stack, and concludes it. */
void p2p_wait(struct entry *entry, struct p2p_request *p2p, MPI_Status *status);

/* Under the mailbox's lock: the message that a receive or a probe is to take, or NULL. */
struct mpi_message *choose_message(struct mailbox *mailbox, struct envelope pattern, int sender);

/* Starts the copy that a buffered send has made, whose header is written. */
void p2p_dispatch_copy(struct p2p_request *copy, struct p2p_request *original);
void start_from_attached_buffer(struct entry *entry, struct p2p_request *send);

/* For observers: a send, a receive or a probe, with nothing to perform yet. */
struct op p2p_op(enum op_kind kind, struct p2p_request *p2p);

/* As for a wait. */
void p2p_describe(const struct mpi_request *request, FILE *out);

/* The library's own messages. */
void send_internally(struct entry *entry, struct comm *comm, int rank, int tag, const void *bytes,
                     size_t size);
void receive_internally(struct entry *entry, struct comm *comm, int rank, int tag, void *bytes,
                        size_t size);
/* Tells whether the message is there, having waited for it if asked to. */
bool probe_internally(struct entry *entry, struct comm *comm, int rank, int tag, bool waits);
