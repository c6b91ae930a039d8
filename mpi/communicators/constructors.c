/* New communicators. Nearly every one comes from a split of its parent. */
#include "mpi/communicators/constructors.h"

#include "core/memory.h"
#include "mpi/attributes.h"
#include "mpi/collectives/collective.h"
#include "mpi/communicators/group.h"
#include "mpi/communicators/topology.h"
#include "mpi/messages/p2p.h"

void join_new_comm(struct mpi_part *part)
{
    if (part->split.new_group)
        comm_join(part->made, part->split.new_group, part->split.new_rank);
}

static const struct mpi_collective splitting = {
    {"split", split_begin, NULL}, FLOW_ALL_TO_ALL, .conclude = join_new_comm};
static const struct mpi_collective duplication = {
    {"duplication", split_begin, NULL}, FLOW_ALL_TO_ALL, .conclude = join_new_comm};

static void split_into(struct entry *entry, const struct mpi_collective *kind, struct comm *parent,
                       struct comm *child, int color, int key)
{
    struct mpi_part part = {.split = {.color = color, .key = key}, .made = child};
    take_part(entry, parent, kind, &part);
}

struct comm *comm_split(struct entry *entry, struct comm *parent, int color, int key)
{
    struct comm *child = comm_new(parent);
    split_into(entry, &splitting, parent, child, color == MPI_UNDEFINED ? SPLIT_NO_COLOR : color,
               key);
    if (child->group)
        return child;
    object_release(child);
    return NULL;
}

static struct comm *parent_of(struct entry *entry, MPI_Comm handle, const MPI_Comm *result)
{
    struct comm *parent = comm_of(entry, handle);
    require_pointer(entry, result, "new communicator");
    return parent;
}

static int duplicate(struct entry *entry, MPI_Comm handle, MPI_Info info, MPI_Comm *result)
{
    struct comm *parent = parent_of(entry, handle, result), *child = comm_new(parent);
    child->topology = topology_copy(parent->topology);
    comm_take_hints(entry, child, info);
    split_into(entry, &duplication, parent, child, 0, parent->rank);
    if (!entry->error) {
        /* The delete callbacks that undo a failed copy are given the new handle. */
        attributes_copy_all(entry, handle, object_hand_out(child));
        object_take_back(child);
    }
    return give_comm(entry, result, child);
}

ROUTINE(MPI_Comm_dup, MPI_Comm comm, MPI_Comm *newcomm)
{
    return duplicate(ENTER(), comm, MPI_INFO_NULL, newcomm);
}

ROUTINE(MPI_Comm_dup_with_info, MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm)
{
    return duplicate(ENTER(), comm, info, newcomm);
}

ROUTINE(MPI_Comm_idup, MPI_Comm comm, MPI_Comm *newcomm, MPI_Request *request)
{
    return duplicate(ENTER_NONBLOCKING(request), comm, MPI_INFO_NULL, newcomm);
}

ROUTINE(MPI_Comm_idup_with_info, MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm,
        MPI_Request *request)
{
    return duplicate(ENTER_NONBLOCKING(request), comm, info, newcomm);
}

ROUTINE(MPI_Comm_split, MPI_Comm comm, int color, int key, MPI_Comm *newcomm)
{
    struct entry *entry = ENTER();
    struct comm *parent = parent_of(entry, comm, newcomm);
    if (color < 0 && color != MPI_UNDEFINED)
        reject(entry, MPI_ERR_ARG, "the color is %d, but only MPI_UNDEFINED may be negative",
               color);
    return give_comm(entry, newcomm, comm_split(entry, parent, color, key));
}

ROUTINE(MPI_Comm_create, MPI_Comm comm, MPI_Group group, MPI_Comm *newcomm)
{
    struct entry *entry = ENTER();
    struct comm *parent = parent_of(entry, comm, newcomm);
    const struct member_set *members = subgroup_of(entry, group, parent);
    int rank = rank_among(members, this_pe->number);
    /* Members of an intracommunicator may pass different groups, if they are disjoint. */
    int color = rank == MPI_UNDEFINED ? MPI_UNDEFINED : is_intercomm(parent) ? 0 : members->pes[0];
    struct comm *child = comm_split(entry, parent, color, rank);
    if (child && child->size != members->size)
        reject(entry, MPI_ERR_GROUP, "the group has %d members, but %d passed that group",
               members->size, child->size);
    return give_comm(entry, newcomm, child);
}

struct assembly {
    struct comm *parent, *child;
    const struct member_set *members;
    int rank, tag;
};

/* Only the new members take part, so the first makes their group and sends it to the others. */
static void gather_members(struct entry *entry, void *arguments)
{
    const struct assembly *assembly = arguments;
    struct comm *parent = assembly->parent;
    const struct member_set *members = assembly->members, *in_parent = comm_members(parent);
    struct group *group = NULL;
    if (assembly->rank == 0) {
        int *pes = allocate((size_t)members->size, sizeof *pes);
        group = group_create(memcpy(pes, members->pes, (size_t)members->size * sizeof *pes),
                             members->size);
        for (int rank = 1; rank < members->size; rank++) {
            group_retain(group);
            send_internally(entry, parent, rank_among(in_parent, pes[rank]), assembly->tag, &group,
                            sizeof group);
        }
    } else {
        receive_internally(entry, parent, rank_among(in_parent, members->pes[0]), assembly->tag,
                           &group, sizeof group);
    }
    comm_join(assembly->child, group, assembly->rank);
}

void comm_assemble(struct entry *entry, struct comm *parent, struct comm *child,
                   const struct member_set *members, int tag)
{
    gather_members(entry, &(struct assembly){parent, child, members,
                                             rank_among(members, this_pe->number), tag});
}

ROUTINE(MPI_Comm_create_group, MPI_Comm comm, MPI_Group group, int tag, MPI_Comm *newcomm)
{
    struct entry *entry = ENTER();
    struct assembly assembly = {.parent = intracomm_of(entry, comm), .tag = tag};
    require_pointer(entry, newcomm, "new communicator");
    assembly.members = subgroup_of(entry, group, assembly.parent);
    assembly.rank = rank_among(assembly.members, this_pe->number);
    if (require_tag(entry, tag) && assembly.rank != MPI_UNDEFINED) {
        assembly.child = comm_new(assembly.parent);
        perform_call(entry, -1, 0, gather_members, &assembly);
    }
    return give_comm(entry, newcomm, assembly.child);
}
