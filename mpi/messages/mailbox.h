/* A PE's mailbox: its matching queues under a lock, and in front of them a ring for tiny messages.
 *
 * A sender drops a tiny message into the ring and is done, so the only cache line that travels is
 * the message's own. Whoever holds the lock may sort the ring's messages into the queues. The
 * receiver does so when it looks for one, and a sender does so before it goes to the queues itself,
 * which keeps messages in order. While the queues are empty, a tiny blocking receive can take its
 * message straight from the ring. */
#pragma once

#include "core/memory.h"
#include "mpi/datatypes/data.h"
#include "mpi/messages/matching.h"

enum { RING_CELLS = 32, CELL_BYTES = 200 };

struct cell {
    CACHE_ALIGNED _Atomic uint64_t turn; /* one more than the position that it was written for */
    struct header header;
    char bytes[CELL_BYTES];
};

struct mailbox {
    /* The senders'. A cell is claimed by moving the tail, which must stay below the limit. */
    CACHE_ALIGNED _Atomic uint64_t tail;
    _Atomic uint64_t limit;

    CACHE_ALIGNED pthread_mutex_t lock;
    _Atomic uint64_t head;
    _Atomic uint64_t messages_filed; /* for probes to watch */
    struct bell *bell;
    struct matching matching;

    CACHE_ALIGNED struct cell cells[RING_CELLS];
};

extern INTERNAL _Atomic(struct mailbox *) *mailboxes; /* by PE */

/* As each PE initializes MPI. They last until the job is closed. */
void mailboxes_open(void);

struct mailbox *mailbox_create(int pe);

/* Made on first need, so a PE can be sent to before it has initialized MPI. */
static inline struct mailbox *mailbox_of(int pe)
{
    struct mailbox *mailbox = atomic_load_explicit(&mailboxes[pe], memory_order_acquire);
    return mailbox ? mailbox : mailbox_create(pe);
}

/* False if the ring has no room. */
bool mailbox_drop(int pe, const struct header *header, const struct data *data);

static inline bool mailbox_has_drops(const struct mailbox *mailbox)
{
    uint64_t head = atomic_load_explicit(&mailbox->head, memory_order_relaxed);
    return atomic_load_explicit(&mailbox->cells[head % RING_CELLS].turn, memory_order_acquire) >
           head;
}

/* Waits a moment for the next drop, and receives it if the queues are empty, it fits the pattern
 * and the buffer holds it. Otherwise returns false, having changed nothing. */
bool mailbox_pick_up(struct mailbox *mailbox, struct envelope pattern, const struct data *buffer,
                     MPI_Status *status);

/* Sorts the drops that are ready, up to the first that completes a receive. */
void mailbox_sort(struct mailbox *mailbox);

/* Takes the lock, and sorts all that was dropped before. */
void mailbox_lock_sorted(struct mailbox *mailbox);

/* From now on every message is matched as it is sent. */
void mailbox_close_ring(struct mailbox *mailbox);

/* One block, from allocate. */
static ALWAYS_INLINE struct mpi_message *message_with_copy(const struct header *header,
                                                           const struct data *data)
{
    struct mpi_message *message = reallocate(NULL, 1, sizeof *message + header->size);
    *message = (struct mpi_message){.header = *header};
    data_copy_to_bytes(message + 1, data, header->size);
    return message;
}

/* Under the lock. The first files a copy of the data. */
struct mpi_message *mailbox_file_copy(struct mailbox *mailbox, const struct header *header,
                                      const struct data *data);
void mailbox_file(struct mailbox *mailbox, struct mpi_message *message);
