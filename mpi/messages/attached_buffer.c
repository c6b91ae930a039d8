/* Buffered sends, as in the standard's model: the data is copied and goes on as a standard send,
 * which takes up room until it is complete. The attached buffer only sets how much room there is.
 */
#include "core/findings/finding.h"
#include "mpi/datatypes/buffer_rules.h"
#include "mpi/messages/p2p.h"
#include "mpi/requests/compound.h"
#include "mpi/rules.h"
#include "mpi/sessions.h"

#include <sys/param.h>

/* Open MPI's MPI_BSEND_OVERHEAD. MPICH's is 96, and ours is that of the standard ABI. */
enum { USUAL_OVERHEAD = 128 };

static bool has_room(const struct attached_buffer *buffer, size_t size, bool is_tight)
{
    size_t spared =
        is_tight ? (buffer->messages + 1) * (size_t)MAX(bsend_overhead() - USUAL_OVERHEAD, 0) : 0;
    return buffer->used + size <= buffer->size + spared;
}

static bool take_room(struct mpi_pe *pe, struct attached_buffer *buffer, size_t size)
{
    pthread_mutex_lock(&pe->lock);
    bool fits = buffer->is_unbounded || has_room(buffer, size, buffer->is_tight);
    if (fits) {
        buffer->used += size;
        buffer->messages++;
    }
    pthread_mutex_unlock(&pe->lock);
    return fits;
}

/* A buffer of a round size that serves on the usual libraries gets a warning. One that is full to
 * the byte was sized with MPI_BSEND_OVERHEAD, and would be too small there as well. */
static COLD bool take_tight_room(struct entry *entry, struct attached_buffer *buffer, size_t size)
{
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
    return take_room(entry->pe, buffer, size);
}

/* Returns whether the send goes on, as it might have without --check. */
static COLD bool reject_for_room(struct entry *entry, struct attached_buffer *buffer, size_t size)
{
    struct finding *finding = reject_in_detail(
        entry, MPI_ERR_BUFFER,
        "the message needs %zu bytes of the attached buffer, and %zu of its %zu are free", size,
        buffer->size - MIN(buffer->used, buffer->size), buffer->size);
    if (!finding)
        return false;
    finding_site_noted(finding, this_pe->number, buffer->attached_by,
                       "the buffer was attached here");
    finding_help(finding, "attach room for every pending message, and MPI_BSEND_OVERHEAD for each");
    if (!attached_bytes_need_receipts())
        finding_stop(finding);
    if (buffer->used)
        finding_detail(finding, "an earlier message keeps its room until this rank hears that it "
                                "was received, or flushes or detaches the buffer");
    finding_report(finding);
    entry->error = MPI_SUCCESS;
    buffer->is_unbounded = true;
    return take_room(entry->pe, buffer, size);
}

/* The first of these that is attached serves, even if it is full. */
static struct attached_buffer *buffer_for(const struct mpi_pe *pe, const struct comm *comm)
{
    if (comm->send_buffer)
        return comm->send_buffer;
    return comm->session && comm->session->send_buffer ? comm->session->send_buffer
                                                       : pe->send_buffer;
}

void start_from_attached_buffer(struct entry *entry, struct p2p_request *send)
{
    struct attached_buffer *buffer = buffer_for(entry->pe, send->request.comm);
    size_t size = data_size(&send->data) + attached_bytes_per_send();
    send->id = 0;
    if (!buffer) {
        reject(entry, MPI_ERR_BUFFER, "no buffer has been attached with MPI_Buffer_attach");
        return;
    }
    if (!take_room(entry->pe, buffer, size)) {
        reclaim_attached_bytes(entry->pe, buffer, size);
        if (!take_room(entry->pe, buffer, size) && !take_tight_room(entry, buffer, size) &&
            !reject_for_room(entry, buffer, size))
            return;
    }
    struct p2p_request *copy = p2p_keep(send);
    p2p_take_copy(copy);
    copy->mode = SEND_STANDARD;
    copy->request.is_listed_open = false;
    copy->request.attached_bytes = size;
    copy->request.room = buffer;
    object_retain(buffer);
    copy->request.is_flushed = false;
    copy->request.receipt = &copy->answer;
    p2p_dispatch_copy(copy, send);
    request_orphan(entry->pe, &copy->request);
}

static int attach(struct entry *entry, struct attached_buffer **place, void *start, MPI_Count size)
{
    bool is_automatic = start == MPI_BUFFER_AUTOMATIC;
    if (*place)
        reject(entry, MPI_ERR_BUFFER, "a buffer is attached already");
    if (!is_automatic && (size < 0 || (size && !start)))
        reject(entry, MPI_ERR_BUFFER, "the buffer is null, or its size is negative");
    if (entry->error)
        return entry->error;
    if (!is_automatic)
        check_bytes(entry, "buffer", start, (size_t)size);
    struct attached_buffer *buffer = object_new(OBJECT_INTERNAL, sizeof *buffer, NULL);
    buffer->start = start;
    buffer->size = is_automatic ? 0 : (size_t)size;
    buffer->attached_by = entry->call;
    buffer->is_unbounded = is_automatic;
    *place = buffer;
    return MPI_SUCCESS;
}

static bool takes_room_in(const struct mpi_request *request, const void *buffer)
{
    return request->attached_bytes && request->room == buffer;
}

static void flush_sends(struct entry *entry, void *buffer)
{
    if (!entry->is_nonblocking) {
        await_orphans(entry, takes_room_in, buffer);
        return;
    }
    size_t count;
    struct mpi_request **sends = select_orphans(entry->pe, takes_room_in, buffer, &count);
    give_compound(entry, COMPOUND_OF_BUFFERED, sends, count);
}

static int flush(struct entry *entry, struct attached_buffer *buffer)
{
    if (entry->is_nonblocking)
        require_pointer(entry, entry->request, "request");
    return perform_call(entry, -1, 0, flush_sends, buffer);
}

static int detach(struct entry *entry, struct attached_buffer **place, void *start, MPI_Count *size)
{
    struct attached_buffer *buffer = *place;
    require_pointer(entry, start, "buffer's address");
    require_pointer(entry, size, "size");
    if (flush(entry, buffer))
        return entry->error;
    memcpy(start, &(void *){buffer ? buffer->start : NULL}, sizeof(void *));
    *size = buffer ? (MPI_Count)buffer->size : 0;
    *place = NULL;
    object_release(buffer);
    return MPI_SUCCESS;
}

ROUTINE(MPI_Buffer_attach, void *buffer, MPI_Count size)
{
    struct entry *entry = ENTER();
    return attach(entry, &entry->pe->send_buffer, buffer, size);
}

ROUTINE(MPI_Buffer_detach, void *buffer_addr, MPI_Count *size)
{
    struct entry *entry = ENTER();
    return detach(entry, &entry->pe->send_buffer, buffer_addr, size);
}

ROUTINE(MPI_Buffer_flush)
{
    struct entry *entry = ENTER();
    return flush(entry, entry->pe->send_buffer);
}

ROUTINE(MPI_Buffer_iflush, MPI_Request *request)
{
    struct entry *entry = ENTER_NONBLOCKING(request);
    return flush(entry, entry->pe->send_buffer);
}

ROUTINE(MPI_Comm_attach_buffer, MPI_Comm comm, void *buffer, MPI_Count size)
{
    struct entry *entry = ENTER();
    return attach(entry, &comm_of(entry, comm)->send_buffer, buffer, size);
}

ROUTINE(MPI_Comm_detach_buffer, MPI_Comm comm, void *buffer_addr, MPI_Count *size)
{
    struct entry *entry = ENTER();
    return detach(entry, &comm_of(entry, comm)->send_buffer, buffer_addr, size);
}

ROUTINE(MPI_Comm_flush_buffer, MPI_Comm comm)
{
    struct entry *entry = ENTER();
    return flush(entry, comm_of(entry, comm)->send_buffer);
}

ROUTINE(MPI_Comm_iflush_buffer, MPI_Comm comm, MPI_Request *request)
{
    struct entry *entry = ENTER_NONBLOCKING(request);
    return flush(entry, comm_of(entry, comm)->send_buffer);
}

ROUTINE(MPI_Session_attach_buffer, MPI_Session session, void *buffer, MPI_Count size)
{
    struct entry *entry = ENTER();
    return attach(entry, &session_of(entry, session)->send_buffer, buffer, size);
}

ROUTINE(MPI_Session_detach_buffer, MPI_Session session, void *buffer_addr, MPI_Count *size)
{
    struct entry *entry = ENTER();
    return detach(entry, &session_of(entry, session)->send_buffer, buffer_addr, size);
}

ROUTINE(MPI_Session_flush_buffer, MPI_Session session)
{
    struct entry *entry = ENTER();
    return flush(entry, session_of(entry, session)->send_buffer);
}

ROUTINE(MPI_Session_iflush_buffer, MPI_Session session, MPI_Request *request)
{
    struct entry *entry = ENTER_NONBLOCKING(request);
    return flush(entry, session_of(entry, session)->send_buffer);
}
