#include "mpi/communicators/topology.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

struct ints ints_copy(const int *values, int count)
{
    struct ints copy = {count, allocate((size_t)count, sizeof *values)};
    if (values && count)
        memcpy(copy.values, values, (size_t)count * sizeof *values);
    return copy;
}

struct topology *topology_new(int kind)
{
    struct topology *topology = allocate(1, sizeof *topology);
    topology->kind = kind;
    return topology;
}

static void for_own_lists(struct topology *topology, void (*apply)(struct ints *list))
{
    struct ints *lists[] = {&topology->sources,        &topology->destinations,
                            &topology->dimensions,     &topology->periods,
                            &topology->source_weights, &topology->destination_weights};
    for (size_t index = 0; index < COUNT_OF(lists); index++)
        apply(lists[index]);
}

static void make_own(struct ints *list)
{
    *list = ints_copy(list->values, list->count);
}

static void free_list(struct ints *list)
{
    free(list->values);
}

void topology_share_graph(struct topology *topology, const struct topology *other)
{
    topology->edge_ends = other->edge_ends;
    topology->edges = other->edges;
    topology->graph_users = other->graph_users;
    if (topology->graph_users)
        ++*topology->graph_users;
}

struct topology *topology_copy(const struct topology *topology)
{
    if (!topology)
        return NULL;
    struct topology *copy = topology_new(topology->kind);
    *copy = *topology;
    for_own_lists(copy, make_own);
    topology_share_graph(copy, topology);
    return copy;
}

void topology_destroy(struct topology *topology)
{
    if (!topology)
        return;
    for_own_lists(topology, free_list);
    if (topology->graph_users && --*topology->graph_users == 0) {
        free_list(&topology->edge_ends);
        free_list(&topology->edges);
        free(topology->graph_users);
    }
    free(topology);
}

int matching_destination(const struct topology *own, int rank, int source_index,
                         const struct topology *senders)
{
    /* What comes from below was sent upwards, even where both are the same rank. */
    if (own->kind == MPI_CART) {
        int index = source_index ^ 1;
        bool fits =
            index < senders->destinations.count && senders->destinations.values[index] == rank;
        return fits ? index : -1;
    }
    /* Several edges between two ranks pair off in order. */
    int earlier = 0;
    for (int index = 0; index < source_index; index++)
        earlier += own->sources.values[index] == own->sources.values[source_index];
    for (int index = 0; index < senders->destinations.count; index++)
        if (senders->destinations.values[index] == rank && earlier-- == 0)
            return index;
    return -1;
}
