/* Process topologies. Whatever its kind, a topology lists its own rank's neighbours, and that is
 * all that the neighbourhood collectives need. Ranks are never reordered. */
#pragma once

#include <mpi.h>
#include <stdbool.h>

struct ints {
    int count;
    int *values;
};

struct topology {
    int kind; /* MPI_CART, MPI_GRAPH or MPI_DIST_GRAPH */
    struct ints sources, destinations;
    struct ints dimensions, periods;                 /* Cartesian */
    struct ints source_weights, destination_weights; /* a distributed graph's */
    bool is_weighted;
    /* A whole graph, as MPI_Graph_create takes it. All its topologies share the lists and the
     * count. */
    struct ints edge_ends, edges;
    _Atomic int *graph_users;
};

/* A copy, or zeros if there are no values. */
struct ints ints_copy(const int *values, int count);

struct topology *topology_new(int kind);
/* Both take NULL too. */
struct topology *topology_copy(const struct topology *topology);
void topology_destroy(struct topology *topology);

/* Gives a topology the whole graph of another, if that has one. */
void topology_share_graph(struct topology *topology, const struct topology *other);

/* Which of the sender's destinations is the edge that a rank has as this source; -1 if none is. */
int matching_destination(const struct topology *own, int rank, int source_index,
                         const struct topology *senders);
