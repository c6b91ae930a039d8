/* The collectives that move data from every member to every other. */
#include "mpi/collectives/movement.h"

static int send_to_all(struct entry *entry, const struct mpi_collective *kind,
                       struct mpi_part *part)
{
    if (part->is_in_place)
        part->send = part->receive;
    check_aliasing(entry, part);
    return take_part(entry, entry->comm, kind, part);
}

static int gather_to_all(struct entry *entry, const void *sendbuf, MPI_Count sendcount,
                         MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount,
                         MPI_Datatype recvtype, MPI_Comm handle)
{
    int size = comm_of(entry, handle)->peers;
    struct mpi_part part = {.is_in_place = asks_for_in_place(entry->comm, sendbuf)};
    if (!part.is_in_place)
        part.send = even_layout(entry, sendbuf, sendcount, sendtype, 1);
    part.receive = even_layout(entry, recvbuf, recvcount, recvtype, size);
    return send_to_all(entry, &gathering_to_all, &part);
}

ROUTINE(MPI_Allgather, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
        void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm)
{
    return gather_to_all(ENTER(), sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);
}

ROUTINE(MPI_Iallgather, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
        void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm,
        MPI_Request *request)
{
    return gather_to_all(ENTER_NONBLOCKING(request), sendbuf, sendcount, sendtype, recvbuf,
                         recvcount, recvtype, comm);
}

ROUTINE(MPI_Allgather_init, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
        void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
        MPI_Request *request)
{
    return gather_to_all(ENTER_PERSISTENT(comm, info, request), sendbuf, sendcount, sendtype,
                         recvbuf, recvcount, recvtype, comm);
}

static int gather_to_all_unevenly(struct entry *entry, const void *sendbuf, MPI_Count sendcount,
                                  MPI_Datatype sendtype, void *recvbuf, struct numbers recvcounts,
                                  struct numbers displs, MPI_Datatype recvtype, MPI_Comm handle)
{
    int size = comm_of(entry, handle)->peers;
    struct mpi_part part = {.is_in_place = asks_for_in_place(entry->comm, sendbuf)};
    if (!part.is_in_place)
        part.send = even_layout(entry, sendbuf, sendcount, sendtype, 1);
    part.receive = uneven_layout(entry, recvbuf, recvcounts, displs, recvtype, size);
    return send_to_all(entry, &gathering_to_all, &part);
}

ROUTINE(MPI_Allgatherv, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
        void *recvbuf, struct numbers recvcounts, struct numbers displs, MPI_Datatype recvtype,
        MPI_Comm comm)
{
    return gather_to_all_unevenly(ENTER(), sendbuf, sendcount, sendtype, recvbuf, recvcounts,
                                  displs, recvtype, comm);
}

ROUTINE(MPI_Iallgatherv, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
        void *recvbuf, struct numbers recvcounts, struct numbers displs, MPI_Datatype recvtype,
        MPI_Comm comm, MPI_Request *request)
{
    return gather_to_all_unevenly(ENTER_NONBLOCKING(request), sendbuf, sendcount, sendtype, recvbuf,
                                  recvcounts, displs, recvtype, comm);
}

ROUTINE(MPI_Allgatherv_init, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
        void *recvbuf, struct numbers recvcounts, struct numbers displs, MPI_Datatype recvtype,
        MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    return gather_to_all_unevenly(ENTER_PERSISTENT(comm, info, request), sendbuf, sendcount,
                                  sendtype, recvbuf, recvcounts, displs, recvtype, comm);
}

static int exchange(struct entry *entry, const void *sendbuf, MPI_Count sendcount,
                    MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount,
                    MPI_Datatype recvtype, MPI_Comm handle)
{
    int size = comm_of(entry, handle)->peers;
    struct mpi_part part = {.is_in_place = asks_for_in_place(entry->comm, sendbuf)};
    if (!part.is_in_place)
        part.send = even_layout(entry, sendbuf, sendcount, sendtype, size);
    part.receive = even_layout(entry, recvbuf, recvcount, recvtype, size);
    return send_to_all(entry, &exchanging_with_all, &part);
}

ROUTINE(MPI_Alltoall, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
        void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm)
{
    return exchange(ENTER(), sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);
}

ROUTINE(MPI_Ialltoall, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
        void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm,
        MPI_Request *request)
{
    return exchange(ENTER_NONBLOCKING(request), sendbuf, sendcount, sendtype, recvbuf, recvcount,
                    recvtype, comm);
}

ROUTINE(MPI_Alltoall_init, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
        void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
        MPI_Request *request)
{
    return exchange(ENTER_PERSISTENT(comm, info, request), sendbuf, sendcount, sendtype, recvbuf,
                    recvcount, recvtype, comm);
}

static int exchange_unevenly(struct entry *entry, const void *sendbuf, struct numbers sendcounts,
                             struct numbers sdispls, MPI_Datatype sendtype, void *recvbuf,
                             struct numbers recvcounts, struct numbers rdispls,
                             MPI_Datatype recvtype, MPI_Comm handle)
{
    int size = comm_of(entry, handle)->peers;
    struct mpi_part part = {.is_in_place = asks_for_in_place(entry->comm, sendbuf),
                            .extra = (void *)sendcounts.values};
    if (!part.is_in_place)
        part.send = uneven_layout(entry, sendbuf, sendcounts, sdispls, sendtype, size);
    part.receive = uneven_layout(entry, recvbuf, recvcounts, rdispls, recvtype, size);
    return send_to_all(entry, &exchanging_with_all, &part);
}

ROUTINE(MPI_Alltoallv, const void *sendbuf, struct numbers sendcounts, struct numbers sdispls,
        MPI_Datatype sendtype, void *recvbuf, struct numbers recvcounts, struct numbers rdispls,
        MPI_Datatype recvtype, MPI_Comm comm)
{
    return exchange_unevenly(ENTER(), sendbuf, sendcounts, sdispls, sendtype, recvbuf, recvcounts,
                             rdispls, recvtype, comm);
}

ROUTINE(MPI_Ialltoallv, const void *sendbuf, struct numbers sendcounts, struct numbers sdispls,
        MPI_Datatype sendtype, void *recvbuf, struct numbers recvcounts, struct numbers rdispls,
        MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request)
{
    return exchange_unevenly(ENTER_NONBLOCKING(request), sendbuf, sendcounts, sdispls, sendtype,
                             recvbuf, recvcounts, rdispls, recvtype, comm);
}

ROUTINE(MPI_Alltoallv_init, const void *sendbuf, struct numbers sendcounts, struct numbers sdispls,
        MPI_Datatype sendtype, void *recvbuf, struct numbers recvcounts, struct numbers rdispls,
        MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    return exchange_unevenly(ENTER_PERSISTENT(comm, info, request), sendbuf, sendcounts, sdispls,
                             sendtype, recvbuf, recvcounts, rdispls, recvtype, comm);
}

static int exchange_mixed(struct entry *entry, const void *sendbuf, struct numbers sendcounts,
                          struct numbers sdispls, const MPI_Datatype sendtypes[], void *recvbuf,
                          struct numbers recvcounts, struct numbers rdispls,
                          const MPI_Datatype recvtypes[], MPI_Comm handle)
{
    int size = comm_of(entry, handle)->peers;
    struct mpi_part part = {.is_in_place = asks_for_in_place(entry->comm, sendbuf)};
    if (!part.is_in_place)
        part.send = mixed_layout(entry, sendbuf, sendcounts, sdispls, sendtypes, size);
    part.receive = mixed_layout(entry, recvbuf, recvcounts, rdispls, recvtypes, size);
    return send_to_all(entry, &exchanging_with_all, &part);
}

ROUTINE(MPI_Alltoallw, const void *sendbuf, struct numbers sendcounts, struct numbers sdispls,
        const MPI_Datatype sendtypes[], void *recvbuf, struct numbers recvcounts,
        struct numbers rdispls, const MPI_Datatype recvtypes[], MPI_Comm comm)
{
    return exchange_mixed(ENTER(), sendbuf, sendcounts, sdispls, sendtypes, recvbuf, recvcounts,
                          rdispls, recvtypes, comm);
}

ROUTINE(MPI_Ialltoallw, const void *sendbuf, struct numbers sendcounts, struct numbers sdispls,
        const MPI_Datatype sendtypes[], void *recvbuf, struct numbers recvcounts,
        struct numbers rdispls, const MPI_Datatype recvtypes[], MPI_Comm comm, MPI_Request *request)
{
    return exchange_mixed(ENTER_NONBLOCKING(request), sendbuf, sendcounts, sdispls, sendtypes,
                          recvbuf, recvcounts, rdispls, recvtypes, comm);
}

ROUTINE(MPI_Alltoallw_init, const void *sendbuf, struct numbers sendcounts, struct numbers sdispls,
        const MPI_Datatype sendtypes[], void *recvbuf, struct numbers recvcounts,
        struct numbers rdispls, const MPI_Datatype recvtypes[], MPI_Comm comm, MPI_Info info,
        MPI_Request *request)
{
    return exchange_mixed(ENTER_PERSISTENT(comm, info, request), sendbuf, sendcounts, sdispls,
                          sendtypes, recvbuf, recvcounts, rdispls, recvtypes, comm);
}
