/* The collectives that move data to or from a root. */
#include "mpi/collectives/movement.h"
#include "mpi/rules.h"

static int broadcast(struct entry *entry, void *buffer, MPI_Count count, MPI_Datatype datatype,
                     int root, MPI_Comm handle)
{
    struct comm *comm = comm_of(entry, handle);
    struct mpi_part part = {0};
    part.only_sends = take_root(entry, comm, &part, root);
    *(part.only_sends ? &part.send : &part.receive) =
        even_layout(entry, buffer, count, datatype, 1);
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

/* The root has its receiving layout by now. */
static int gather_from(struct entry *entry, struct mpi_part *part, const void *buffer,
                       MPI_Count count, MPI_Datatype datatype)
{
    part->only_sends = !part->receive.blocks;
    part->is_in_place = buffer == MPI_IN_PLACE && !part->only_sends;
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
        part.receive = even_layout(entry, recvbuf, recvcount, recvtype, comm->size);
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

static int gather_unevenly(struct entry *entry, const void *sendbuf, MPI_Count sendcount,
                           MPI_Datatype sendtype, void *recvbuf, struct numbers recvcounts,
                           struct numbers displs, MPI_Datatype recvtype, int root, MPI_Comm handle)
{
    struct comm *comm = comm_of(entry, handle);
    struct mpi_part part = {0};
    if (take_root(entry, comm, &part, root))
        part.receive = uneven_layout(entry, recvbuf, recvcounts, displs, recvtype, comm->size);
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
    part->is_in_place = buffer == MPI_IN_PLACE && send->blocks;
    if (!part->is_in_place)
        part->receive = even_layout(entry, buffer, count, datatype, 1);
    check_aliasing(entry, part);
    if (send->blocks && !is_uneven(send) && send->size <= COLLECTIVE_EARLY_BYTES &&
        senders_may_leave_early() && !entry->error)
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
        part.send = even_layout(entry, sendbuf, sendcount, sendtype, comm->size);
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

static int scatter_unevenly(struct entry *entry, const void *sendbuf, struct numbers sendcounts,
                            struct numbers displs, MPI_Datatype sendtype, void *recvbuf,
                            MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm handle)
{
    struct comm *comm = comm_of(entry, handle);
    struct mpi_part part = {0};
    if (take_root(entry, comm, &part, root))
        part.send = uneven_layout(entry, sendbuf, sendcounts, displs, sendtype, comm->size);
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
