/* Buffered sends, as in the standard's model: the data is copied and goes on as a standard send,
 * which takes up room until it is complete. The attached buffer only sets how much room there is.
 */
#include "core/findings/finding.h"
#include "mpi/datatypes/buffer_rules.h"
#include "mpi/messages/p2p.h"
#include "mpi/rules.h"

#include <sys/param.h>

/* Open MPI's MPI_BSEND_OVERHEAD. MPICH's is 96, and ours is that of the standard ABI. */
enum { USUAL_OVERHEAD = 128 };

static bool has_room(const struct attached_buffer *buffer, size_t size, bool is_tight)
{
    size_t spared = is_tight ? (buffer->messages + 1) * (MPI_BSEND_OVERHEAD - USUAL_OVERHEAD) : 0;
    return buffer->used + size <= buffer->size + spared;
}

static bool take_room(struct mpi_pe *pe, size_t size)
{
    struct attached_buffer *buffer = &pe->send_buffer;
    pthread_mutex_lock(&pe->lock);
    bool fits = buffer->is_overdrawn || has_room(buffer, size, buffer->is_tight);
    if (fits) {
        buffer->used += size;
        buffer->messages++;
    }
    pthread_mutex_unlock(&pe->lock);
    return fits;
}

/* A buffer of a round size that serves on the usual libraries gets a warning. One that is full to
 * the byte was sized with MPI_BSEND_OVERHEAD, and would be too small there as well. */
static COLD bool take_tight_room(struct entry *entry, size_t size)
{
    struct attached_buffer *buffer = &entry->pe->send_buffer;
    pthread_mutex_lock(&entry->pe->lock);
    bool serves = attached_bytes_need_receipts() && buffer->used != buffer->size &&
                  has_room(buffer, size, true);
    pthread_mutex_unlock(&entry->pe->lock);
    if (!serves)
        return false;
    struct finding *finding = finding_new(
        FINDING_BAD_ARGUMENT, "%s finds room only where MPI_BSEND_OVERHEAD is less than %d",
        entry->call.routine, MPI_BSEND_OVERHEAD);
    finding_site(finding, this_pe->number, entry->call);
    finding_site_noted(finding, this_pe->number, buffer->attached_by,
                       "the buffer was attached here");
    finding_help(finding, "size the buffer for every pending message, and MPI_BSEND_OVERHEAD for "
                          "each");
    finding_warn(finding);
    buffer->is_tight = true;
    return take_room(entry->pe, size);
}

/* Returns whether the send goes on, as it might have without --check. */
static COLD bool reject_for_room(struct entry *entry, size_t size)
{
    struct attached_buffer *buffer = &entry->pe->send_buffer;
    if (!buffer->is_attached) {
        reject(entry, MPI_ERR_BUFFER, "no buffer has been attached with MPI_Buffer_attach");
        return false;
    }
    struct finding *finding = reject_in_detail(
        entry, MPI_ERR_BUFFER,
        "the message needs %zu bytes of the attached buffer, and %zu of its %zu are free", size,
        buffer->size - MIN(buffer->used, buffer->size), buffer->size);
    if (!finding)
        return false;
    finding_site_noted(finding, this_pe->number, buffer->attached_by,
                       "the buffer was attached here");
    if (!attached_bytes_need_receipts())
        finding_stop(finding);
    if (buffer->used)
        finding_detail(finding, "an earlier message keeps its room until this rank hears that it "
                                "was received, or detaches the buffer");
    finding_report(finding);
    entry->error = MPI_SUCCESS;
    buffer->is_overdrawn = true;
    return take_room(entry->pe, size);
}

void start_from_attached_buffer(struct entry *entry, struct p2p_request *send)
{
    size_t size = data_size(&send->data) + attached_bytes_per_send();
    send->id = 0;
    if (!take_room(entry->pe, size)) {
        reclaim_attached_bytes(entry->pe, size);
        if (!take_room(entry->pe, size) && !take_tight_room(entry, size) &&
            !reject_for_room(entry, size))
            return;
    }
    struct p2p_request *copy = p2p_keep(send);
    p2p_take_copy(copy);
    copy->mode = SEND_STANDARD;
    copy->request.is_listed_open = false;
    copy->request.attached_bytes = size;
    copy->request.receipt = &copy->answer;
    p2p_dispatch_copy(copy, send);
    request_orphan(entry->pe, &copy->request);
}

ROUTINE(MPI_Buffer_attach, void *buffer, MPI_Count size)
{
    struct entry *entry = ENTER();
    struct attached_buffer *attached = &entry->pe->send_buffer;
    if (attached->is_attached)
        return reject(entry, MPI_ERR_BUFFER, "a buffer is attached already");
    if (size < 0 || (size && !buffer))
        return reject(entry, MPI_ERR_BUFFER, "the buffer is null, or its size is negative");
    check_bytes(entry, "buffer", buffer, (size_t)size);
    *attached = (struct attached_buffer){true, buffer, (size_t)size, .attached_by = entry->call};
    return MPI_SUCCESS;
}

static void await_buffered_sends(struct entry *entry, void *unused)
{
    (void)unused;
    sweep_orphans(entry->pe, &entry->call);
}

ROUTINE(MPI_Buffer_detach, void *buffer_addr, MPI_Count *size)
{
    struct entry *entry = ENTER();
    struct attached_buffer *attached = &entry->pe->send_buffer;
    require_pointer(entry, buffer_addr, "buffer's address");
    require_pointer(entry, size, "size");
    if (perform_call(entry, -1, 0, await_buffered_sends, NULL))
        return entry->error;
    memcpy(buffer_addr, &attached->start, sizeof attached->start);
    *size = (MPI_Count)attached->size;
    *attached = (struct attached_buffer){0};
    return MPI_SUCCESS;
}
