/* The collectives that move data to or from a root. */
#include "mpi/collectives/movement.h"
#include "mpi/rules.h"

static int broadcast(struct entry *entry, void *buffer, MPI_Count count, MPI_Datatype datatype,
                     int root, MPI_Comm handle)
{
    struct comm *comm = comm_of(entry, handle);
    struct mpi_part part = {0};
    if (take_root(entry, comm, &part, root)) {
        part.only_sends = true;
        part.send = even_layout(entry, buffer, count, datatype, 1);
    } else if (!part.part.is_bystander) {
        part.receive = even_layout(entry, buffer, count, datatype, 1);
    }
    return take_part(entry, comm, &broadcasting, &part);
}

ROUTINE(MPI_Bcast, void *buffer, MPI_Count count, MPI_Datatype datatype, int root, MPI_Comm comm)
{
    return broadcast(ENTER(), buffer, count, datatype, root, comm);
}

ROUTINE(MPI_Ibcast, void *buffer, MPI_Count count, MPI_Datatype datatype, int root, MPI_Comm comm,
        MPI_Request *request)
{
    return broadcast(ENTER_NONBLOCKING(request), buffer, count, datatype, root, comm);
}

ROUTINE(MPI_Bcast_init, void *buffer, MPI_Count count, MPI_Datatype datatype, int root,
        MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    return broadcast(ENTER_PERSISTENT(comm, info, request), buffer, count, datatype, root, comm);
}

/* In an intercommunicator, nobody in the root's group has a block of its own. */
static bool lacks_own_block(const struct entry *entry, const struct mpi_part *part, bool is_root,
                            const void *buffer)
{
    return part->part.is_bystander ||
           (is_root && (buffer == MPI_IN_PLACE || is_intercomm(entry->comm)));
}

/* The root has its receiving layout by now. */
static int gather_from(struct entry *entry, struct mpi_part *part, const void *buffer,
                       MPI_Count count, MPI_Datatype datatype)
{
    part->only_sends = !part->receive.blocks;
    part->is_in_place = lacks_own_block(entry, part, !part->only_sends, buffer);
    if (!part->is_in_place)
        part->send = even_layout(entry, buffer, count, datatype, 1);
    check_aliasing(entry, part);
    return take_part(entry, entry->comm, &gathering, part);
}

static int gather(struct entry *entry, const void *sendbuf, MPI_Count sendcount,
                  MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype,
                  int root, MPI_Comm handle)
{
    struct comm *comm = comm_of(entry, handle);
    struct mpi_part part = {0};
    if (take_root(entry, comm, &part, root))
        part.receive = even_layout(entry, recvbuf, recvcount, recvtype, comm->peers);
    return gather_from(entry, &part, sendbuf, sendcount, sendtype);
}

ROUTINE(MPI_Gather, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
        MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm)
{
    return gather(ENTER(), sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root, comm);
}

ROUTINE(MPI_Igather, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
        MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Request *request)
{
    return gather(ENTER_NONBLOCKING(request), sendbuf, sendcount, sendtype, recvbuf, recvcount,
                  recvtype, root, comm);
}

ROUTINE(MPI_Gather_init, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
        void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm,
        MPI_Info info, MPI_Request *request)
{
    return gather(ENTER_PERSISTENT(comm, info, request), sendbuf, sendcount, sendtype, recvbuf,
                  recvcount, recvtype, root, comm);
}

static int gather_unevenly(struct entry *entry, const void *sendbuf, MPI_Count sendcount,
                           MPI_Datatype sendtype, void *recvbuf, struct numbers recvcounts,
                           struct numbers displs, MPI_Datatype recvtype, int root, MPI_Comm handle)
{
    struct comm *comm = comm_of(entry, handle);
    struct mpi_part part = {0};
    if (take_root(entry, comm, &part, root))
        part.receive = uneven_layout(entry, recvbuf, recvcounts, displs, recvtype, comm->peers);
    return gather_from(entry, &part, sendbuf, sendcount, sendtype);
}

ROUTINE(MPI_Gatherv, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
        struct numbers recvcounts, struct numbers displs, MPI_Datatype recvtype, int root,
        MPI_Comm comm)
{
    return gather_unevenly(ENTER(), sendbuf, sendcount, sendtype, recvbuf, recvcounts, displs,
                           recvtype, root, comm);
}

ROUTINE(MPI_Igatherv, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
        void *recvbuf, struct numbers recvcounts, struct numbers displs, MPI_Datatype recvtype,
        int root, MPI_Comm comm, MPI_Request *request)
{
    return gather_unevenly(ENTER_NONBLOCKING(request), sendbuf, sendcount, sendtype, recvbuf,
                           recvcounts, displs, recvtype, root, comm);
}

ROUTINE(MPI_Gatherv_init, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
        void *recvbuf, struct numbers recvcounts, struct numbers displs, MPI_Datatype recvtype,
        int root, MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    return gather_unevenly(ENTER_PERSISTENT(comm, info, request), sendbuf, sendcount, sendtype,
                           recvbuf, recvcounts, displs, recvtype, root, comm);
}

/* A root that has its own block already only sends, and so may leave early. */
static void serve_root_first(struct mpi_part *part)
{
    struct data own = layout_block(&part->send, part->part.terms.root);
    if (!part->is_in_place && data_size(&own) != part->receive.size)
        return;
    if (!part->is_in_place)
        data_copy(&part->receive.data, &own, 0, part->receive.size);
    part->is_in_place = part->only_sends = true;
}

/* The root has its sending layout by now. */
static int scatter_into(struct entry *entry, struct mpi_part *part, void *buffer, MPI_Count count,
                        MPI_Datatype datatype)
{
    const struct block_layout *send = &part->send;
    part->is_in_place = lacks_own_block(entry, part, send->blocks, buffer);
    if (!part->is_in_place)
        part->receive = even_layout(entry, buffer, count, datatype, 1);
    check_aliasing(entry, part);
    if (send->blocks && !is_uneven(send) && send->size <= COLLECTIVE_EARLY_BYTES &&
        senders_may_leave_early() && !entry->error && !entry->is_persistent)
        serve_root_first(part);
    return take_part(entry, entry->comm, &scattering, part);
}

static int scatter(struct entry *entry, const void *sendbuf, MPI_Count sendcount,
                   MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype,
                   int root, MPI_Comm handle)
{
    struct comm *comm = comm_of(entry, handle);
    struct mpi_part part = {0};
    if (take_root(entry, comm, &part, root))
        part.send = even_layout(entry, sendbuf, sendcount, sendtype, comm->peers);
    return scatter_into(entry, &part, recvbuf, recvcount, recvtype);
}

ROUTINE(MPI_Scatter, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
        MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm)
{
    return scatter(ENTER(), sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root, comm);
}

ROUTINE(MPI_Iscatter, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
        void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm,
        MPI_Request *request)
{
    return scatter(ENTER_NONBLOCKING(request), sendbuf, sendcount, sendtype, recvbuf, recvcount,
                   recvtype, root, comm);
}

ROUTINE(MPI_Scatter_init, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
        void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm,
        MPI_Info info, MPI_Request *request)
{
    return scatter(ENTER_PERSISTENT(comm, info, request), sendbuf, sendcount, sendtype, recvbuf,
                   recvcount, recvtype, root, comm);
}

static int scatter_unevenly(struct entry *entry, const void *sendbuf, struct numbers sendcounts,
                            struct numbers displs, MPI_Datatype sendtype, void *recvbuf,
                            MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm handle)
{
    struct comm *comm = comm_of(entry, handle);
    struct mpi_part part = {0};
    if (take_root(entry, comm, &part, root))
        part.send = uneven_layout(entry, sendbuf, sendcounts, displs, sendtype, comm->peers);
    return scatter_into(entry, &part, recvbuf, recvcount, recvtype);
}

ROUTINE(MPI_Scatterv, const void *sendbuf, struct numbers sendcounts, struct numbers displs,
        MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int root,
        MPI_Comm comm)
{
    return scatter_unevenly(ENTER(), sendbuf, sendcounts, displs, sendtype, recvbuf, recvcount,
                            recvtype, root, comm);
}

ROUTINE(MPI_Iscatterv, const void *sendbuf, struct numbers sendcounts, struct numbers displs,
        MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int root,
        MPI_Comm comm, MPI_Request *request)
{
    return scatter_unevenly(ENTER_NONBLOCKING(request), sendbuf, sendcounts, displs, sendtype,
                            recvbuf, recvcount, recvtype, root, comm);
}

ROUTINE(MPI_Scatterv_init, const void *sendbuf, struct numbers sendcounts, struct numbers displs,
        MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int root,
        MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    return scatter_unevenly(ENTER_PERSISTENT(comm, info, request), sendbuf, sendcounts, displs,
                            sendtype, recvbuf, recvcount, recvtype, root, comm);
}
