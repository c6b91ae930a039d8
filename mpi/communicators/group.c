#include "mpi/communicators/group.h"

#include "core/memory.h"

#include <stdlib.h>

struct mpi_group {
    struct object object;
    const struct member_set *members;
    struct comm *session; /* may be NULL */
};

static void dispose_group(void *object)
{
    members_release(((struct mpi_group *)object)->members);
    object_release(((struct mpi_group *)object)->session);
}

/* Takes over a reference to the members. The session is that of the routine's object. */
static int give_group(struct entry *entry, MPI_Group *result, const struct member_set *members)
{
    struct mpi_group *group = object_new(OBJECT_GROUP, sizeof *group, dispose_group);
    group->object.made_by = entry->call;
    group->members = members;
    group->session = entry->comm ? entry->comm->session : NULL;
    object_retain(group->session);
    if (require_pointer(entry, result, "new group"))
        *result = members->size ? group->object.handle : MPI_GROUP_EMPTY;
    if (entry->error || !members->size)
        object_take_back(group);
    return entry->error;
}

int give_group_of(struct entry *entry, MPI_Group *result, struct comm *comm)
{
    return give_group(entry, result, members_retain(comm_members(comm)));
}

struct comm *session_of_group(const struct entry *entry, MPI_Group handle)
{
    const struct mpi_group *group =
        handle_find(&entry->pe->tables[OBJECT_GROUP], (uintptr_t)handle);
    return group ? group->session : NULL;
}

const struct member_set *members_of(struct entry *entry, MPI_Group handle)
{
    const struct mpi_group *group =
        handle == MPI_GROUP_EMPTY ? NULL : object_of(entry, OBJECT_GROUP, handle);
    if (group && !entry->comm)
        entry->comm = group->session;
    return group ? group->members : &no_members;
}

const struct member_set *subgroup_of(struct entry *entry, MPI_Group handle, struct comm *parent)
{
    const struct member_set *members = members_of(entry, handle);
    if (parent->size < job.npes && !members_include(comm_members(parent), members))
        reject(entry, MPI_ERR_GROUP, "the group has members that the communicator lacks");
    return members;
}

static bool require_member(struct entry *entry, const struct member_set *members, long rank)
{
    if (rank < 0 || rank >= members->size)
        reject(entry, MPI_ERR_RANK, "rank %ld is not in the group, whose size is %d", rank,
               members->size);
    return !entry->error;
}

ROUTINE(MPI_Group_size, MPI_Group group, int *size)
{
    struct entry *entry = ENTER();
    return give_int(entry, size, members_of(entry, group)->size);
}

ROUTINE(MPI_Group_rank, MPI_Group group, int *rank)
{
    struct entry *entry = ENTER();
    return give_int(entry, rank, rank_among(members_of(entry, group), this_pe->number));
}

ROUTINE(MPI_Group_translate_ranks, MPI_Group group1, int n, const int ranks1[], MPI_Group group2,
        int ranks2[])
{
    struct entry *entry = ENTER();
    const struct member_set *from = members_of(entry, group1), *to = members_of(entry, group2);
    if (!require_array(entry, ranks1, n, "ranks") || !require_array(entry, ranks2, n, "results"))
        return entry->error;
    for (int index = 0; index < n; index++) {
        int rank = ranks1[index];
        if (rank == MPI_PROC_NULL)
            ranks2[index] = MPI_PROC_NULL;
        else if (require_member(entry, from, to_program(CONSTANT_RANK, rank)))
            ranks2[index] = rank_among(to, from->pes[rank]);
    }
    return entry->error;
}

ROUTINE(MPI_Group_compare, MPI_Group group1, MPI_Group group2, int *result)
{
    struct entry *entry = ENTER();
    return give_int(entry, result,
                    compare_members(members_of(entry, group1), members_of(entry, group2)));
}

/* The PEs of a group that is being made. */
struct draft {
    int *pes, size;
};

static struct draft begin_draft(int room)
{
    return (struct draft){reallocate(NULL, (size_t)room, sizeof(int)), 0};
}

static int give_draft(struct entry *entry, MPI_Group *result, struct draft draft)
{
    const struct member_set *members = members_share(draft.pes, draft.size);
    free(draft.pes);
    return give_group(entry, result, members);
}

/* Adds those of the members that are, or are not, in `other`. */
static void add_filtered(struct draft *draft, const struct member_set *members, bool is_in_other,
                         const struct member_set *other)
{
    for (int rank = 0; rank < members->size; rank++)
        if ((rank_among(other, members->pes[rank]) != MPI_UNDEFINED) == is_in_other)
            draft->pes[draft->size++] = members->pes[rank];
}

ROUTINE(MPI_Group_union, MPI_Group group1, MPI_Group group2, MPI_Group *newgroup)
{
    struct entry *entry = ENTER();
    const struct member_set *one = members_of(entry, group1), *other = members_of(entry, group2);
    struct draft draft = begin_draft(one->size + other->size);
    add_filtered(&draft, one, false, &no_members);
    add_filtered(&draft, other, false, one);
    return give_draft(entry, newgroup, draft);
}

static int give_filtered(struct entry *entry, MPI_Group handle, bool is_in_other, MPI_Group other,
                         MPI_Group *result)
{
    const struct member_set *members = members_of(entry, handle);
    struct draft draft = begin_draft(members->size);
    add_filtered(&draft, members, is_in_other, members_of(entry, other));
    return give_draft(entry, result, draft);
}

ROUTINE(MPI_Group_intersection, MPI_Group group1, MPI_Group group2, MPI_Group *newgroup)
{
    return give_filtered(ENTER(), group1, true, group2, newgroup);
}

ROUTINE(MPI_Group_difference, MPI_Group group1, MPI_Group group2, MPI_Group *newgroup)
{
    return give_filtered(ENTER(), group1, false, group2, newgroup);
}

/* Ranks picked from a group, each at most once. */
struct picking {
    const struct member_set *from;
    bool *is_picked;
    struct draft draft;
};

static struct picking begin_picking(struct entry *entry, MPI_Group handle)
{
    const struct member_set *from = members_of(entry, handle);
    return (struct picking){from, allocate((size_t)from->size, sizeof(bool)),
                            begin_draft(from->size)};
}

static void pick(struct entry *entry, struct picking *picking, long rank)
{
    if (require_member(entry, picking->from, rank) && picking->is_picked[rank])
        reject(entry, MPI_ERR_RANK, "rank %ld is named twice", rank);
    if (entry->error)
        return;
    picking->is_picked[rank] = true;
    picking->draft.pes[picking->draft.size++] = picking->from->pes[rank];
}

enum keeping { KEEP_PICKED, KEEP_THE_REST };

static int end_picking(struct entry *entry, struct picking *picking, enum keeping keeping,
                       MPI_Group *result)
{
    struct draft draft = picking->draft;
    if (keeping == KEEP_THE_REST) {
        draft.size = 0;
        for (int rank = 0; rank < picking->from->size; rank++)
            if (!picking->is_picked[rank])
                draft.pes[draft.size++] = picking->from->pes[rank];
    }
    free(picking->is_picked);
    return give_draft(entry, result, draft);
}

static int pick_ranks(struct entry *entry, MPI_Group handle, int count, const int *ranks,
                      enum keeping keeping, MPI_Group *result)
{
    struct picking picking = begin_picking(entry, handle);
    require_array(entry, ranks, count, "ranks");
    for (int index = 0; index < count && !entry->error; index++)
        pick(entry, &picking, ranks[index]);
    return end_picking(entry, &picking, keeping, result);
}

static int pick_ranges(struct entry *entry, MPI_Group handle, int count, int (*ranges)[3],
                       enum keeping keeping, MPI_Group *result)
{
    struct picking picking = begin_picking(entry, handle);
    require_array(entry, ranges, count, "ranges");
    for (int index = 0; index < count && !entry->error; index++) {
        long first = ranges[index][0], last = ranges[index][1], stride = ranges[index][2];
        if (!stride || (last - first) * stride < 0)
            reject(entry, MPI_ERR_ARG, "a stride of %ld does not lead from %ld to %ld", stride,
                   first, last);
        for (long rank = first; !entry->error && (last - rank) * stride >= 0; rank += stride)
            pick(entry, &picking, rank);
    }
    return end_picking(entry, &picking, keeping, result);
}

ROUTINE(MPI_Group_incl, MPI_Group group, int n, const int ranks[], MPI_Group *newgroup)
{
    return pick_ranks(ENTER(), group, n, ranks, KEEP_PICKED, newgroup);
}

ROUTINE(MPI_Group_excl, MPI_Group group, int n, const int ranks[], MPI_Group *newgroup)
{
    return pick_ranks(ENTER(), group, n, ranks, KEEP_THE_REST, newgroup);
}

ROUTINE(MPI_Group_range_incl, MPI_Group group, int n, int ranges[][3], MPI_Group *newgroup)
{
    return pick_ranges(ENTER(), group, n, ranges, KEEP_PICKED, newgroup);
}

ROUTINE(MPI_Group_range_excl, MPI_Group group, int n, int ranges[][3], MPI_Group *newgroup)
{
    return pick_ranges(ENTER(), group, n, ranges, KEEP_THE_REST, newgroup);
}

ROUTINE(MPI_Group_free, MPI_Group *group)
{
    struct entry *entry = ENTER();
    if (!require_pointer(entry, group, "group"))
        return entry->error;
    struct mpi_group *freed =
        *group == MPI_GROUP_EMPTY ? NULL : object_of(entry, OBJECT_GROUP, *group);
    if (freed)
        object_take_back(freed);
    *group = MPI_GROUP_NULL;
    return entry->error;
}

ROUTINE(MPI_Comm_group, MPI_Comm comm, MPI_Group *group)
{
    struct entry *entry = ENTER();
    return give_group_of(entry, group, comm_of(entry, comm));
}

ROUTINE(MPI_Comm_remote_group, MPI_Comm comm, MPI_Group *group)
{
    struct entry *entry = ENTER();
    const struct comm *inter = intercomm_of(entry, comm);
    return give_group(entry, group, members_share(inter->peer_pes, inter->peers));
}
