#include "mpi/messages/mailbox.h"

#include "core/memory.h"
#include "core/system/os.h"
#include "mpi/messages/p2p_request.h"
#include "mpi/requests/status.h"

#include <sched.h>
#include <stdlib.h>

/* In the tail, it puts every cell past the limit. */
static const uint64_t RING_IS_CLOSED = UINT64_C(1) << 63;

_Atomic(struct mailbox *) *mailboxes;

struct mailbox *mailbox_create(int pe)
{
    struct mailbox *mailbox = allocate_aligned(1, sizeof *mailbox), *earlier = NULL;
    mailbox->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    mailbox->bell = &job.pes[pe].bell;
    if (atomic_compare_exchange_strong(&mailboxes[pe], &earlier, mailbox))
        return mailbox;
    free(mailbox);
    return earlier;
}

static void close_mailboxes(void)
{
    for (int pe = 0; pe < job.npes; pe++) {
        if (mailboxes[pe])
            matching_close(&mailboxes[pe]->matching);
        free(mailboxes[pe]);
    }
    free(mailboxes);
    mailboxes = NULL;
}

void mailboxes_open(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (!mailboxes) {
        mailboxes = allocate_aligned((size_t)job.npes, sizeof *mailboxes);
        job_on_close(close_mailboxes);
    }
    pthread_mutex_unlock(&lock);
}

/* The limit saves reading the head, which is in the receiver's cache, more than once a lap. Reading
 * it acquires the receiver's last use of the cells, and the limit passes that on. */
static bool has_room(struct mailbox *mailbox, uint64_t position)
{
    if (position < atomic_load_explicit(&mailbox->limit, memory_order_acquire))
        return true;
    uint64_t limit = atomic_load_explicit(&mailbox->head, memory_order_acquire) + RING_CELLS;
    atomic_store_explicit(&mailbox->limit, limit, memory_order_release);
    return position < limit;
}

bool mailbox_drop(int pe, const struct header *header, const struct data *data)
{
    /* Packed beforehand, so that a bad buffer cannot leave a cell claimed and never written. */
    char bytes[CELL_BYTES];
    data_copy_to_bytes(bytes, data, header->size);

    struct mailbox *mailbox = mailbox_of(pe);
    uint64_t position = atomic_load_explicit(&mailbox->tail, memory_order_relaxed);
    do {
        if (!has_room(mailbox, position))
            return false;
    } while (!atomic_compare_exchange_weak_explicit(&mailbox->tail, &position, position + 1,
                                                    memory_order_relaxed, memory_order_relaxed));
    struct cell *cell = &mailbox->cells[position % RING_CELLS];
    copy_bytes(cell->bytes, bytes, header->size);
    cell->header = *header;
    cell->turn = position + 1;
    bell_ring_lightly(&job.pes[pe].bell);
    return true;
}

static bool fits(struct envelope message, struct envelope pattern)
{
    return message.context == pattern.context &&
           (message.source == pattern.source || pattern.source == MPI_ANY_SOURCE) &&
           (message.tag == pattern.tag || pattern.tag == MPI_ANY_TAG);
}

static bool has_only_drops_soon(const struct mailbox *mailbox)
{
    for (int spins = spins_before_waiting(); matching_is_empty(&mailbox->matching);
         os_spin_pause()) {
        if (mailbox_has_drops(mailbox))
            return true;
        if (spins-- == 0)
            break;
    }
    return false;
}

bool mailbox_pick_up(struct mailbox *mailbox, struct envelope pattern, const struct data *buffer,
                     MPI_Status *status)
{
    if (!has_only_drops_soon(mailbox))
        return false;
    pthread_mutex_lock(&mailbox->lock);
    uint64_t head = atomic_load_explicit(&mailbox->head, memory_order_relaxed);
    const struct cell *cell = &mailbox->cells[head % RING_CELLS];
    const struct header *header = &cell->header;
    bool is_taken = matching_is_empty(&mailbox->matching) && mailbox_has_drops(mailbox) &&
                    fits(header->envelope, pattern) && header->size <= data_size(buffer);
    if (is_taken) {
        data_copy_from_bytes(buffer, cell->bytes, header->size);
        status_fill(status, header->envelope.source, header->envelope.tag, header->size, false);
        atomic_store_explicit(&mailbox->head, head + 1, memory_order_release);
    }
    pthread_mutex_unlock(&mailbox->lock);
    return is_taken;
}

void mailbox_file(struct mailbox *mailbox, struct mpi_message *message)
{
    matching_file(&mailbox->matching, message);
    mailbox->messages_filed++;
    bell_ring_lightly(mailbox->bell);
}

struct mpi_message *mailbox_file_copy(struct mailbox *mailbox, const struct header *header,
                                      const struct data *data)
{
    struct mpi_message *message = message_with_copy(header, data);
    mailbox_file(mailbox, message);
    return message;
}

/* Returns whether the message completed a receive. */
static bool sort_one(struct mailbox *mailbox)
{
    uint64_t head = atomic_load_explicit(&mailbox->head, memory_order_relaxed);
    const struct cell *cell = &mailbox->cells[head % RING_CELLS];
    struct data data = packed_data(cell->bytes, cell->header.size);
    struct posted_receive *receive =
        matching_take_receive(&mailbox->matching, cell->header.envelope);
    if (receive)
        deliver_buffered(CONTAINER_OF(receive, struct p2p_request, posted), &cell->header, &data);
    else
        mailbox_file_copy(mailbox, &cell->header, &data);
    atomic_store_explicit(&mailbox->head, head + 1, memory_order_release);
    return receive;
}

void mailbox_sort(struct mailbox *mailbox)
{
    pthread_mutex_lock(&mailbox->lock);
    for (int sorted = 0; sorted < RING_CELLS && mailbox_has_drops(mailbox); sorted++)
        if (sort_one(mailbox))
            break;
    pthread_mutex_unlock(&mailbox->lock);
}

void mailbox_lock_sorted(struct mailbox *mailbox)
{
    uint64_t tail = atomic_load_explicit(&mailbox->tail, memory_order_relaxed) & ~RING_IS_CLOSED;
    pthread_mutex_lock(&mailbox->lock);
    while (atomic_load_explicit(&mailbox->head, memory_order_relaxed) < tail)
        if (mailbox_has_drops(mailbox))
            sort_one(mailbox);
        else /* its sender is a few instructions from finishing it */
            sched_yield();
}

void mailbox_close_ring(struct mailbox *mailbox)
{
    mailbox->tail |= RING_IS_CLOSED;
    mailbox_lock_sorted(mailbox);
    pthread_mutex_unlock(&mailbox->lock);
}
