/* The collectives that move data along the edges of a topology. */
#include "mpi/collectives/movement.h"
#include "mpi/communicators/comm_topology.h"

static int meet_neighbors(struct entry *entry, const struct topology *topology,
                          const struct mpi_collective *kind, struct mpi_part *part)
{
    part->receive.neighbors = topology->sources.values;
    if (kind == &exchanging_with_neighbors)
        part->send.neighbors = topology->destinations.values;
    return take_part(entry, entry->comm, kind, part);
}

static int gather(struct entry *entry, const void *sendbuf, MPI_Count sendcount,
                  MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype,
                  MPI_Comm handle)
{
    const struct topology *topology = topology_of(entry, handle, ANY_TOPOLOGY);
    struct mpi_part part = {0};
    part.send = even_layout(entry, sendbuf, sendcount, sendtype, topology->destinations.count > 0);
    part.receive = even_layout(entry, recvbuf, recvcount, recvtype, topology->sources.count);
    return meet_neighbors(entry, topology, &gathering_from_neighbors, &part);
}

ROUTINE(MPI_Neighbor_allgather, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
        void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm)
{
    return gather(ENTER(), sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);
}

ROUTINE(MPI_Ineighbor_allgather, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
        void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm,
        MPI_Request *request)
{
    return gather(ENTER_NONBLOCKING(request), sendbuf, sendcount, sendtype, recvbuf, recvcount,
                  recvtype, comm);
}

ROUTINE(MPI_Neighbor_allgather_init, const void *sendbuf, MPI_Count sendcount,
        MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype,
        MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    return gather(ENTER_PERSISTENT(comm, info, request), sendbuf, sendcount, sendtype, recvbuf,
                  recvcount, recvtype, comm);
}

static int gather_unevenly(struct entry *entry, const void *sendbuf, MPI_Count sendcount,
                           MPI_Datatype sendtype, void *recvbuf, struct numbers recvcounts,
                           struct numbers displs, MPI_Datatype recvtype, MPI_Comm handle)
{
    const struct topology *topology = topology_of(entry, handle, ANY_TOPOLOGY);
    struct mpi_part part = {0};
    part.send = even_layout(entry, sendbuf, sendcount, sendtype, topology->destinations.count > 0);
    part.receive =
        uneven_layout(entry, recvbuf, recvcounts, displs, recvtype, topology->sources.count);
    return meet_neighbors(entry, topology, &gathering_from_neighbors, &part);
}

ROUTINE(MPI_Neighbor_allgatherv, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
        void *recvbuf, struct numbers recvcounts, struct numbers displs, MPI_Datatype recvtype,
        MPI_Comm comm)
{
    return gather_unevenly(ENTER(), sendbuf, sendcount, sendtype, recvbuf, recvcounts, displs,
                           recvtype, comm);
}

ROUTINE(MPI_Ineighbor_allgatherv, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
        void *recvbuf, struct numbers recvcounts, struct numbers displs, MPI_Datatype recvtype,
        MPI_Comm comm, MPI_Request *request)
{
    return gather_unevenly(ENTER_NONBLOCKING(request), sendbuf, sendcount, sendtype, recvbuf,
                           recvcounts, displs, recvtype, comm);
}

ROUTINE(MPI_Neighbor_allgatherv_init, const void *sendbuf, MPI_Count sendcount,
        MPI_Datatype sendtype, void *recvbuf, struct numbers recvcounts, struct numbers displs,
        MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    return gather_unevenly(ENTER_PERSISTENT(comm, info, request), sendbuf, sendcount, sendtype,
                           recvbuf, recvcounts, displs, recvtype, comm);
}

static int exchange(struct entry *entry, const void *sendbuf, MPI_Count sendcount,
                    MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount,
                    MPI_Datatype recvtype, MPI_Comm handle)
{
    const struct topology *topology = topology_of(entry, handle, ANY_TOPOLOGY);
    struct mpi_part part = {0};
    part.send = even_layout(entry, sendbuf, sendcount, sendtype, topology->destinations.count);
    part.receive = even_layout(entry, recvbuf, recvcount, recvtype, topology->sources.count);
    return meet_neighbors(entry, topology, &exchanging_with_neighbors, &part);
}

ROUTINE(MPI_Neighbor_alltoall, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
        void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm)
{
    return exchange(ENTER(), sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);
}

ROUTINE(MPI_Ineighbor_alltoall, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
        void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm,
        MPI_Request *request)
{
    return exchange(ENTER_NONBLOCKING(request), sendbuf, sendcount, sendtype, recvbuf, recvcount,
                    recvtype, comm);
}

ROUTINE(MPI_Neighbor_alltoall_init, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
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
    const struct topology *topology = topology_of(entry, handle, ANY_TOPOLOGY);
    struct mpi_part part = {0};
    part.send =
        uneven_layout(entry, sendbuf, sendcounts, sdispls, sendtype, topology->destinations.count);
    part.receive =
        uneven_layout(entry, recvbuf, recvcounts, rdispls, recvtype, topology->sources.count);
    return meet_neighbors(entry, topology, &exchanging_with_neighbors, &part);
}

ROUTINE(MPI_Neighbor_alltoallv, const void *sendbuf, struct numbers sendcounts,
        struct numbers sdispls, MPI_Datatype sendtype, void *recvbuf, struct numbers recvcounts,
        struct numbers rdispls, MPI_Datatype recvtype, MPI_Comm comm)
{
    return exchange_unevenly(ENTER(), sendbuf, sendcounts, sdispls, sendtype, recvbuf, recvcounts,
                             rdispls, recvtype, comm);
}

ROUTINE(MPI_Ineighbor_alltoallv, const void *sendbuf, struct numbers sendcounts,
        struct numbers sdispls, MPI_Datatype sendtype, void *recvbuf, struct numbers recvcounts,
        struct numbers rdispls, MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request)
{
    return exchange_unevenly(ENTER_NONBLOCKING(request), sendbuf, sendcounts, sdispls, sendtype,
                             recvbuf, recvcounts, rdispls, recvtype, comm);
}

ROUTINE(MPI_Neighbor_alltoallv_init, const void *sendbuf, struct numbers sendcounts,
        struct numbers sdispls, MPI_Datatype sendtype, void *recvbuf, struct numbers recvcounts,
        struct numbers rdispls, MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
        MPI_Request *request)
{
    return exchange_unevenly(ENTER_PERSISTENT(comm, info, request), sendbuf, sendcounts, sdispls,
                             sendtype, recvbuf, recvcounts, rdispls, recvtype, comm);
}

static int exchange_mixed(struct entry *entry, const void *sendbuf, struct numbers sendcounts,
                          const MPI_Aint sdispls[], const MPI_Datatype sendtypes[], void *recvbuf,
                          struct numbers recvcounts, const MPI_Aint rdispls[],
                          const MPI_Datatype recvtypes[], MPI_Comm handle)
{
    const struct topology *topology = topology_of(entry, handle, ANY_TOPOLOGY);
    struct mpi_part part = {0};
    part.send = mixed_layout(entry, sendbuf, sendcounts, wide_numbers(sdispls), sendtypes,
                             topology->destinations.count);
    part.receive = mixed_layout(entry, recvbuf, recvcounts, wide_numbers(rdispls), recvtypes,
                                topology->sources.count);
    return meet_neighbors(entry, topology, &exchanging_with_neighbors, &part);
}

ROUTINE(MPI_Neighbor_alltoallw, const void *sendbuf, struct numbers sendcounts,
        const MPI_Aint sdispls[], const MPI_Datatype sendtypes[], void *recvbuf,
        struct numbers recvcounts, const MPI_Aint rdispls[], const MPI_Datatype recvtypes[],
        MPI_Comm comm)
{
    return exchange_mixed(ENTER(), sendbuf, sendcounts, sdispls, sendtypes, recvbuf, recvcounts,
                          rdispls, recvtypes, comm);
}

ROUTINE(MPI_Ineighbor_alltoallw, const void *sendbuf, struct numbers sendcounts,
        const MPI_Aint sdispls[], const MPI_Datatype sendtypes[], void *recvbuf,
        struct numbers recvcounts, const MPI_Aint rdispls[], const MPI_Datatype recvtypes[],
        MPI_Comm comm, MPI_Request *request)
{
    return exchange_mixed(ENTER_NONBLOCKING(request), sendbuf, sendcounts, sdispls, sendtypes,
                          recvbuf, recvcounts, rdispls, recvtypes, comm);
}

ROUTINE(MPI_Neighbor_alltoallw_init, const void *sendbuf, struct numbers sendcounts,
        const MPI_Aint sdispls[], const MPI_Datatype sendtypes[], void *recvbuf,
        struct numbers recvcounts, const MPI_Aint rdispls[], const MPI_Datatype recvtypes[],
        MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    return exchange_mixed(ENTER_PERSISTENT(comm, info, request), sendbuf, sendcounts, sdispls,
                          sendtypes, recvbuf, recvcounts, rdispls, recvtypes, comm);
}
