#include "mpi/communicators/comm_topology.h"

const struct topology *topology_of(struct entry *entry, MPI_Comm handle, int kind)
{
    static const struct topology none;
    const struct comm *comm = comm_of(entry, handle);
    if (comm->topology && (kind == ANY_TOPOLOGY || kind == comm->topology->kind))
        return comm->topology;
    reject(entry, MPI_ERR_TOPOLOGY, "%s has no %stopology", comm_label(comm),
           kind == MPI_CART         ? "Cartesian "
           : kind == MPI_GRAPH      ? "graph "
           : kind == MPI_DIST_GRAPH ? "distributed-graph "
                                    : "");
    return &none;
}

struct comm *comm_of_first_ranks(struct entry *entry, struct comm *parent, long size)
{
    return comm_split(entry, parent, parent->rank < size ? 0 : MPI_UNDEFINED, parent->rank);
}

ROUTINE(MPI_Topo_test, MPI_Comm comm, int *status)
{
    struct entry *entry = ENTER();
    const struct topology *topology = comm_of(entry, comm)->topology;
    return give_int(entry, status, topology ? topology->kind : MPI_UNDEFINED);
}
