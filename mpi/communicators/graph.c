/* Graph topologies, where every rank has the whole graph, and distributed ones. */
#include "core/memory.h"
#include "mpi/collectives/collective.h"
#include "mpi/communicators/comm_topology.h"

#include <string.h>

static void require_ranks(struct entry *entry, const struct comm *comm, const int *ranks, int count)
{
    require_array(entry, ranks, count, "neighbors");
    for (int index = 0; index < count && !entry->error; index++)
        if (ranks[index] != MPI_PROC_NULL)
            require_rank(entry, comm, "end of an edge", ranks[index]);
}

static int count_graph_edges(struct entry *entry, const struct comm *comm, int nodes,
                             const int *ends, const int *edges)
{
    if (nodes > comm->size)
        reject(entry, MPI_ERR_ARG, "the graph needs more than the %d ranks of %s", comm->size,
               comm_label(comm));
    int count = 0;
    for (int node = 0; require_array(entry, ends, nodes, "nodes") && node < nodes; node++) {
        if (ends[node] < count)
            reject(entry, MPI_ERR_ARG, "the index decreases at node %d", node);
        count = ends[node];
    }
    for (int edge = 0; require_array(entry, edges, count, "edges") && edge < count; edge++)
        if (edges[edge] < 0 || edges[edge] >= nodes)
            reject(entry, MPI_ERR_RANK, "an edge leads to node %d of %d", edges[edge], nodes);
    return count;
}

/* Points into the graph. */
static struct ints neighbors_in(const struct topology *graph, int rank)
{
    int first = rank ? graph->edge_ends.values[rank - 1] : 0;
    return (struct ints){graph->edge_ends.values[rank] - first, graph->edges.values + first};
}

static bool are_equal(struct ints one, struct ints other)
{
    return one.count == other.count &&
           (!one.count || memcmp(one.values, other.values, (size_t)one.count * sizeof(int)) == 0);
}

/* In the program's memory. */
struct given_graph {
    struct ints edge_ends, edges;
};

static void copy_graph(struct topology *own, const struct given_graph *given)
{
    own->edge_ends = ints_copy(given->edge_ends.values, given->edge_ends.count);
    own->edges = ints_copy(given->edges.values, given->edges.count);
    own->graph_users = allocate(1, sizeof *own->graph_users);
    *own->graph_users = 1;
}

/* Every rank should give the same graph, and then one copy serves them all. */
static bool keep_graph(const struct round *round)
{
    const struct topology *below = NULL;
    for (int rank = 0; rank < round->size; rank++) {
        const struct given_graph *given = part_in(round, rank)->extra;
        struct topology *own = part_in(round, rank)->made->topology;
        if (below && are_equal(below->edge_ends, given->edge_ends) &&
            are_equal(below->edges, given->edges))
            topology_share_graph(own, below);
        else
            copy_graph(own, given);
        below = own;
    }
    return split_begin(round);
}

ROUTINE(MPI_Graph_create, MPI_Comm comm, int nnodes, const int index[], const int edges[],
        int reorder, MPI_Comm *newcomm)
{
    static const struct mpi_collective creation = {
        {"creation of a graph", keep_graph, NULL}, FLOW_ALL_TO_ALL, .conclude = join_new_comm};
    (void)reorder;
    struct entry *entry = ENTER();
    struct comm *parent = intracomm_of(entry, comm), *child = comm_new(parent);
    struct given_graph given = {
        {nnodes, (int *)index},
        {count_graph_edges(entry, parent, nnodes, index, edges), (int *)edges}};
    require_pointer(entry, newcomm, "new communicator");
    struct topology *graph = child->topology = topology_new(MPI_GRAPH);
    int color = parent->rank < nnodes ? 0 : SPLIT_NO_COLOR;
    take_part(entry, parent, &creation,
              &(struct mpi_part){.split.color = color, .extra = &given, .made = child});
    if (!child->group) {
        object_release(child);
        return give_comm(entry, newcomm, NULL);
    }
    if (child->size != nnodes) {
        reject(entry, MPI_ERR_ARG, "the ranks disagree on the size of the graph");
    } else {
        struct ints neighbors = neighbors_in(graph, child->rank);
        graph->sources = ints_copy(neighbors.values, neighbors.count);
        graph->destinations = ints_copy(neighbors.values, neighbors.count);
    }
    return give_comm(entry, newcomm, child);
}

ROUTINE(MPI_Graph_map, MPI_Comm comm, int nnodes, const int index[], const int edges[],
        int *newrank)
{
    struct entry *entry = ENTER();
    const struct comm *mapped = intracomm_of(entry, comm);
    count_graph_edges(entry, mapped, nnodes, index, edges);
    return give_int(entry, newrank, mapped->rank < nnodes ? mapped->rank : MPI_UNDEFINED);
}

static int give_list(struct entry *entry, int *result, int room, struct ints list)
{
    return give_ints(entry, result, room, list.values, list.count);
}

ROUTINE(MPI_Graphdims_get, MPI_Comm comm, int *nnodes, int *nedges)
{
    struct entry *entry = ENTER();
    const struct topology *graph = topology_of(entry, comm, MPI_GRAPH);
    give_int(entry, nnodes, graph->edge_ends.count);
    return give_int(entry, nedges, graph->edges.count);
}

ROUTINE(MPI_Graph_get, MPI_Comm comm, int maxindex, int maxedges, int index[], int edges[])
{
    struct entry *entry = ENTER();
    const struct topology *graph = topology_of(entry, comm, MPI_GRAPH);
    give_list(entry, index, maxindex, graph->edge_ends);
    return give_list(entry, edges, maxedges, graph->edges);
}

static struct ints neighbors_of(struct entry *entry, MPI_Comm handle, int rank)
{
    const struct topology *graph = topology_of(entry, handle, MPI_GRAPH);
    return require_rank(entry, entry->comm, "one asked about", rank) ? neighbors_in(graph, rank)
                                                                     : (struct ints){0};
}

ROUTINE(MPI_Graph_neighbors_count, MPI_Comm comm, int rank, int *nneighbors)
{
    struct entry *entry = ENTER();
    return give_int(entry, nneighbors, neighbors_of(entry, comm, rank).count);
}

ROUTINE(MPI_Graph_neighbors, MPI_Comm comm, int rank, int maxneighbors, int neighbors[])
{
    struct entry *entry = ENTER();
    return give_list(entry, neighbors, maxneighbors, neighbors_of(entry, comm, rank));
}

/* NULL for no weights. */
static const int *weights_of(struct entry *entry, const int *weights, int count)
{
    if (weights == MPI_UNWEIGHTED || !count)
        return NULL;
    require_pointer(entry, weights == MPI_WEIGHTS_EMPTY ? NULL : weights, "weights");
    for (int index = 0; index < count && !entry->error; index++)
        if (weights[index] < 0)
            reject(entry, MPI_ERR_ARG, "a weight is negative (%d)", weights[index]);
    return weights;
}

ROUTINE(MPI_Dist_graph_create_adjacent, MPI_Comm comm, int indegree, const int sources[],
        const int *sourceweights, int outdegree, const int destinations[], const int *destweights,
        MPI_Info info, int reorder, MPI_Comm *newcomm)
{
    (void)reorder;
    struct entry *entry = ENTER();
    struct comm *parent = intracomm_of(entry, comm);
    hints_of(entry, info);
    require_ranks(entry, parent, sources, indegree);
    require_ranks(entry, parent, destinations, outdegree);
    const int *weights_in = weights_of(entry, sourceweights, indegree);
    const int *weights_out = weights_of(entry, destweights, outdegree);
    require_pointer(entry, newcomm, "new communicator");
    struct comm *child = comm_of_first_ranks(entry, parent, parent->size);
    if (child) {
        struct topology *graph = child->topology = topology_new(MPI_DIST_GRAPH);
        graph->is_weighted = sourceweights != MPI_UNWEIGHTED && destweights != MPI_UNWEIGHTED;
        graph->sources = ints_copy(sources, indegree);
        graph->source_weights = ints_copy(weights_in, indegree);
        graph->destinations = ints_copy(destinations, outdegree);
        graph->destination_weights = ints_copy(weights_out, outdegree);
    }
    return give_comm(entry, newcomm, child);
}

/* The edges that one member knows of, which may be anybody's. */
struct known_edges {
    int source_count;
    const int *sources, *degrees, *destinations, *weights;
    struct topology *own;
};

static void append(struct ints *list, int value)
{
    list->values = reallocate(list->values, (size_t)list->count + 1, sizeof value);
    list->values[list->count++] = value;
}

static void add_edge(const struct round *round, int source, int destination, int weight)
{
    struct topology *from = ((struct known_edges *)part_in(round, source)->extra)->own;
    append(&from->destinations, destination);
    append(&from->destination_weights, weight);
    if (destination == MPI_PROC_NULL)
        return;
    struct topology *to = ((struct known_edges *)part_in(round, destination)->extra)->own;
    append(&to->sources, source);
    append(&to->source_weights, weight);
}

static bool distribute_edges(const struct round *round)
{
    for (int rank = 0; rank < round->size; rank++) {
        const struct known_edges *known = part_in(round, rank)->extra;
        for (int index = 0, edge = 0; index < known->source_count; index++)
            for (int end = edge + known->degrees[index]; edge < end; edge++)
                add_edge(round, known->sources[index], known->destinations[edge],
                         known->weights ? known->weights[edge] : 0);
    }
    return split_begin(round);
}

ROUTINE(MPI_Dist_graph_create, MPI_Comm comm, int n, const int sources[], const int degrees[],
        const int destinations[], const int *weights, MPI_Info info, int reorder, MPI_Comm *newcomm)
{
    static const struct mpi_collective distribution = {
        {"distribution of edges", distribute_edges, NULL},
        FLOW_ALL_TO_ALL,
        .conclude = join_new_comm};
    (void)reorder;
    struct entry *entry = ENTER();
    struct comm *parent = intracomm_of(entry, comm), *child = comm_new(parent);
    hints_of(entry, info);
    require_array(entry, sources, n, "sources");
    require_array(entry, degrees, n, "degrees");
    int edges = 0;
    for (int index = 0; index < n && !entry->error; index++)
        if (require_rank(entry, parent, "start of an edge", sources[index]) &&
            require_count(entry, degrees[index]))
            edges += degrees[index];
    require_ranks(entry, parent, destinations, edges);
    require_pointer(entry, newcomm, "new communicator");

    child->topology = topology_new(MPI_DIST_GRAPH);
    child->topology->is_weighted = weights != MPI_UNWEIGHTED;
    struct known_edges known = {
        n, sources, degrees, destinations, weights_of(entry, weights, edges), child->topology};
    take_part(entry, parent, &distribution, &(struct mpi_part){.extra = &known, .made = child});
    return give_comm(entry, newcomm, child);
}

ROUTINE(MPI_Dist_graph_neighbors_count, MPI_Comm comm, int *indegree, int *outdegree, int *weighted)
{
    struct entry *entry = ENTER();
    const struct topology *graph = topology_of(entry, comm, MPI_DIST_GRAPH);
    give_int(entry, indegree, graph->sources.count);
    give_int(entry, outdegree, graph->destinations.count);
    return give_int(entry, weighted, graph->is_weighted);
}

ROUTINE(MPI_Dist_graph_neighbors, MPI_Comm comm, int maxindegree, int sources[], int *sourceweights,
        int maxoutdegree, int destinations[], int *destweights)
{
    struct entry *entry = ENTER();
    const struct topology *graph = topology_of(entry, comm, MPI_DIST_GRAPH);
    if (graph->is_weighted && sourceweights != MPI_UNWEIGHTED)
        give_list(entry, sourceweights, maxindegree, graph->source_weights);
    if (graph->is_weighted && destweights != MPI_UNWEIGHTED)
        give_list(entry, destweights, maxoutdegree, graph->destination_weights);
    give_list(entry, sources, maxindegree, graph->sources);
    return give_list(entry, destinations, maxoutdegree, graph->destinations);
}
