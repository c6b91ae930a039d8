/* Splitting by resource. The only hardware that a job knows of is its nodes. */
#include "mpi/sessions.h"

#include <strings.h>

#define NODE_RESOURCE "shmemu://node"
#define RESOURCE_KEY "mpi_hw_resource_type"

static bool names_a_node(const char *resource)
{
    static const char *const names[] = {NODE_RESOURCE, "mpi_shared_memory", "hwloc://Machine"};
    for (size_t index = 0; resource && index < COUNT_OF(names); index++)
        if (strcasecmp(resource, names[index]) == 0)
            return true;
    return false;
}

static bool spans_nodes(const struct group *group)
{
    for (int rank = 0; job.options.pes_per_node && rank < group->size; rank++)
        if (job_node_of(group->pes[rank]) != job_node_of(this_pe->number))
            return true;
    return false;
}

static int color_for(struct entry *entry, const struct comm *parent, int type,
                     const struct info *hints)
{
    const char *resource = info_value(hints, RESOURCE_KEY);
    const char *set_name = info_value(hints, "mpi_pset_name");
    int node = job_node_of(this_pe->number);
    if (type == MPI_COMM_TYPE_RESOURCE_GUIDED && set_name) {
        struct process_set set = process_set_named(set_name);
        if (resource)
            reject(entry, MPI_ERR_INFO, "the info names both a resource and a process set");
        return set.size ? set.first : MPI_UNDEFINED;
    }
    switch (type) {
    case MPI_COMM_TYPE_SHARED:
        return node;
    case MPI_COMM_TYPE_HW_GUIDED:
    case MPI_COMM_TYPE_RESOURCE_GUIDED:
        return names_a_node(resource) ? node : MPI_UNDEFINED;
    case MPI_COMM_TYPE_HW_UNGUIDED:
        return spans_nodes(parent->group) ? node : MPI_UNDEFINED;
    default:
        if (type != MPI_UNDEFINED)
            reject(entry, MPI_ERR_ARG, "the type is neither an MPI_COMM_TYPE_ nor MPI_UNDEFINED");
        return MPI_UNDEFINED;
    }
}

ROUTINE(MPI_Comm_split_type, MPI_Comm comm, int split_type, int key, MPI_Info info,
        MPI_Comm *newcomm)
{
    struct entry *entry = ENTER();
    struct comm *parent = comm_of(entry, comm);
    require_pointer(entry, newcomm, "new communicator");
    struct info *hints = hints_of(entry, info);
    struct comm *child =
        comm_split(entry, parent, color_for(entry, parent, split_type, hints), key);
    if (child && split_type != MPI_COMM_TYPE_SHARED) {
        comm_take_hints(entry, child, info);
        if (!child->hints)
            child->hints = info_new();
    }
    if (child && split_type == MPI_COMM_TYPE_HW_UNGUIDED) {
        info_set(child->hints, RESOURCE_KEY, NODE_RESOURCE);
        if (hints)
            info_set(hints, RESOURCE_KEY, NODE_RESOURCE);
    }
    return give_comm(entry, newcomm, child);
}

ROUTINE(MPI_Get_hw_resource_info, MPI_Info *hw_info)
{
    static const struct hint resources[] = {{NODE_RESOURCE, "true"}, {NULL, NULL}};
    return give_hints(ENTER(), hw_info, resources, NULL);
}
