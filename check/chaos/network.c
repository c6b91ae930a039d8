#include "check/chaos/network.h"

#include "check/chaos/dice.h"
#include "core/job/job.h"
#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_PARCELS_PER_PE = 256, LARGEST_COPY = 8 << 20, MOST_BYTES_COPIED = 32 << 20 };

/* What one PE has sent. The arrays are made on first need. */
struct outbox {
    struct parcel **parcels; /* oldest first */
    size_t count;
    uint64_t next_number;
    bool *has_pointer_to; /* by PE */
};

static struct outbox *outboxes;
static size_t bytes_copied;

void network_open(void)
{
    outboxes = allocate((size_t)job.npes, sizeof *outboxes);
    bytes_copied = 0;
    job.in_flight = 0;
}

void network_close(void)
{
    for (struct outbox *outbox = outboxes; outbox < outboxes + job.npes; outbox++) {
        while (outbox->count)
            free(outbox->parcels[--outbox->count]);
        free(outbox->parcels);
        free(outbox->has_pointer_to);
    }
    free(outboxes);
    job.in_flight = 0;
}

static struct outbox *own_outbox(void)
{
    return &outboxes[this_pe->number];
}

static bool is_fenced(const struct parcel *parcel)
{
    return parcel->obeys_fences && parcel->fenced_before != NOT_FENCED;
}

static bool must_precede(const struct parcel *earlier, const struct parcel *later)
{
    return is_fenced(earlier) && later->obeys_fences && earlier->fenced_before <= later->number &&
           earlier->context == later->context && earlier->op.peer == later->op.peer;
}

/* The index of the oldest parcel that a fence keeps ahead of this one, or else its own. */
static size_t first_in_line(const struct outbox *outbox, size_t wanted)
{
    size_t index = 0;
    while (index < wanted && !must_precede(outbox->parcels[index], outbox->parcels[wanted]))
        index++;
    return index;
}

/* Advances the parcel, or one ahead of it. */
static void advance(struct outbox *outbox, size_t wanted)
{
    size_t index = first_in_line(outbox, wanted);
    struct parcel *parcel = outbox->parcels[index];
    if (!parcel_advance(parcel))
        return;
    memmove(&outbox->parcels[index], &outbox->parcels[index + 1],
            (--outbox->count - index) * sizeof *outbox->parcels);
    bytes_copied -= parcel->copy_size;
    free(parcel);
    job.in_flight--;
}

/* Some of the calling PE's parcels. */
struct selection {
    bool (*includes)(const struct parcel *parcel, const void *key);
    const void *key;
};

/* The index of one of them, looking back from start; the outbox's count if there is none. */
static size_t find(struct selection selection, size_t start)
{
    const struct outbox *outbox = own_outbox();
    for (size_t back = 0; back < outbox->count; back++) {
        size_t index = back <= start ? start - back : start + outbox->count - back;
        if (selection.includes(outbox->parcels[index], selection.key))
            return index;
    }
    return outbox->count;
}

/* Often the newest: a flag is sent after the data that it should not pass. */
static size_t draw_index(const struct outbox *outbox)
{
    return dice_one_in(2) ? outbox->count - 1 : dice_below(outbox->count);
}

static bool advance_one_of(struct selection selection)
{
    struct outbox *outbox = own_outbox();
    size_t index = outbox->count ? find(selection, draw_index(outbox)) : 0;
    if (index == outbox->count)
        return false;
    advance(outbox, index);
    return true;
}

static void deliver_all_of(struct selection selection)
{
    while (advance_one_of(selection))
        continue;
}

bool network_deliver_any(void)
{
    /* Once the job is over, the buffers of nonblocking operations may be gone. */
    if (!job.in_flight || job.is_over)
        return false;
    struct outbox *outbox = outboxes;
    for (size_t skipped = dice_below(job.in_flight); skipped >= outbox->count; outbox++)
        skipped -= outbox->count;
    advance(outbox, draw_index(outbox));
    return true;
}

bool network_can_hold(const struct op *op)
{
    return parcel_copy_size(op) <= LARGEST_COPY;
}

static void make_room(struct outbox *outbox, size_t bytes)
{
    if (!outbox->parcels)
        outbox->parcels = allocate(MOST_PARCELS_PER_PE, sizeof *outbox->parcels);
    while (outbox->count == MOST_PARCELS_PER_PE)
        advance(outbox, dice_below(outbox->count));
    while (bytes_copied + bytes > MOST_BYTES_COPIED && network_deliver_any())
        continue;
}

static bool has_number(const struct parcel *parcel, const void *number)
{
    return parcel->number == *(const uint64_t *)number;
}

void network_send(struct parcel *parcel, bool is_prompt)
{
    struct outbox *outbox = own_outbox();
    make_room(outbox, parcel->copy_size);
    uint64_t number = parcel->number = outbox->next_number++;
    outbox->parcels[outbox->count++] = parcel;
    bytes_copied += parcel->copy_size;
    job.in_flight++;
    if (is_prompt)
        deliver_all_of((struct selection){has_number, &number});
}

struct route {
    uint64_t context;
    int peer;
};

static bool is_fenced_on_route(const struct parcel *parcel, const void *key)
{
    const struct route *route = key;
    return is_fenced(parcel) && parcel->context == route->context && parcel->op.peer == route->peer;
}

void network_deliver_fenced(const struct context *context, int peer)
{
    deliver_all_of((struct selection){is_fenced_on_route, &(struct route){context->id, peer}});
}

static bool must_precede_stores(const struct parcel *parcel, const void *key)
{
    const struct outbox *outbox = key;
    int peer = parcel->op.peer;
    return is_fenced(parcel) && parcel->orders_stores &&
           (peer == this_pe->number || (outbox->has_pointer_to && outbox->has_pointer_to[peer]));
}

void network_fence(const struct context *context)
{
    struct outbox *outbox = own_outbox();
    for (size_t index = 0; index < outbox->count; index++) {
        struct parcel *parcel = outbox->parcels[index];
        if (parcel->context == context->id && parcel->fenced_before == NOT_FENCED)
            parcel->fenced_before = outbox->next_number;
    }
    deliver_all_of((struct selection){must_precede_stores, outbox});
}

void network_note_pointer(int peer)
{
    struct outbox *outbox = own_outbox();
    if (!outbox->has_pointer_to)
        outbox->has_pointer_to = allocate((size_t)job.npes, sizeof *outbox->has_pointer_to);
    outbox->has_pointer_to[peer] = true;
    deliver_all_of((struct selection){must_precede_stores, outbox});
}

struct debt network_debt(const struct op *quiet)
{
    return (struct debt){quiet, own_outbox()->next_number};
}

static bool is_owed(const struct parcel *parcel, const void *key)
{
    const struct debt *debt = key;
    const struct op *op = debt->quiet;
    if (parcel->context != op->context->id || parcel->number >= debt->before)
        return false;
    for (size_t index = 0; op->quiet.pes && index < op->quiet.count; index++)
        if (op->quiet.pes[index] == parcel->op.peer)
            return true;
    return !op->quiet.pes;
}

bool network_owes(struct debt debt)
{
    return find((struct selection){is_owed, &debt}, 0) < own_outbox()->count;
}

void network_pay(struct debt debt)
{
    advance_one_of((struct selection){is_owed, &debt});
}

static bool borrows_from(const struct parcel *parcel, const void *thread)
{
    return parcel->op.is_nonblocking && parcel->thread == ((const struct thread *)thread)->id;
}

void network_return_buffers(void)
{
    deliver_all_of((struct selection){borrows_from, this_thread});
}
