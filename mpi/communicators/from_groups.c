/* Communicators that have no parent. Their members find each other on one that the library keeps
 * for this, with a tag that stands for their string tag. */
#include "mpi/collectives/collective.h"
#include "mpi/communicators/constructors.h"
#include "mpi/communicators/group.h"
#include "mpi/errors.h"
#include "mpi/messages/p2p.h"

#include <uthash.h>

/* The members may be NULL. */
static int tag_for(const char *string, const struct member_set *members)
{
    unsigned of_string, of_members = 0;
    HASH_VALUE(string, (unsigned)strlen(string), of_string);
    if (members)
        HASH_VALUE(members->pes, (unsigned)members->size * (unsigned)sizeof(int), of_members);
    return (int)((of_string ^ of_members) & LARGEST_TAG);
}

/* It has no group yet, and takes the entry's errors. */
static struct comm *begin_comm(struct entry *entry, MPI_Group group, const char *string,
                               MPI_Errhandler errhandler, const struct member_set **members)
{
    struct comm *comm = entry->comm = comm_new(NULL);
    comm_take_handler(entry, comm, errhandler);
    *members = members_of(entry, group);
    comm->session = session_of_group(entry, group);
    object_retain(comm->session);
    if (require_pointer(entry, string, "string tag") && strlen(string) >= MPI_MAX_STRINGTAG_LEN)
        reject(entry, MPI_ERR_ARG, "the string tag does not fit MPI_MAX_STRINGTAG_LEN");
    return comm;
}

struct gathering {
    struct comm *comm;
    const struct member_set *members;
    const char *string;
};

static void gather(struct entry *entry, void *arguments)
{
    static const struct mpi_collective creation = {{.name = "creation of a communicator"},
                                                   .flow = FLOW_ALL_TO_ALL};
    const struct gathering *gathering = arguments;
    comm_assemble(entry, entry->pe->everyone, gathering->comm, gathering->members,
                  tag_for(gathering->string, gathering->members));
    entry->comm = gathering->comm;
    meet(entry, gathering->comm, &creation, NULL);
}

static bool is_member(const struct member_set *members)
{
    return rank_among(members, this_pe->number) != MPI_UNDEFINED;
}

ROUTINE(MPI_Comm_create_from_group, MPI_Group group, const char *stringtag, MPI_Info info,
        MPI_Errhandler errhandler, MPI_Comm *newcomm)
{
    struct entry *entry = ENTER();
    const struct member_set *members;
    struct comm *comm = begin_comm(entry, group, stringtag, errhandler, &members);
    comm_take_hints(entry, comm, info);
    require_pointer(entry, newcomm, "new communicator");
    if (!is_member(members)) {
        object_release(comm);
        return give_comm(entry, newcomm, NULL);
    }
    perform_call(entry, -1, 0, gather, &(struct gathering){comm, members, stringtag});
    return give_comm(entry, newcomm, comm);
}

static int leader_among(struct entry *entry, const struct member_set *members, int rank,
                        const char *side)
{
    if (rank >= 0 && rank < members->size)
        return members->pes[rank];
    reject(entry, MPI_ERR_RANK, "the %s leader is rank %d, but the size of its group is %d", side,
           to_program(CONSTANT_RANK, rank), members->size);
    return -1;
}

ROUTINE(MPI_Intercomm_create_from_groups, MPI_Group local_group, int local_leader,
        MPI_Group remote_group, int remote_leader, const char *stringtag, MPI_Info info,
        MPI_Errhandler errhandler, MPI_Comm *newintercomm)
{
    struct entry *entry = ENTER();
    const struct member_set *members;
    struct comm *local = begin_comm(entry, local_group, stringtag, errhandler, &members);
    hints_of(entry, info);
    if (!require_pointer(entry, newintercomm, "new communicator") || !is_member(members) ||
        remote_group == MPI_GROUP_EMPTY) {
        object_release(local);
        return give_comm(entry, newintercomm, NULL);
    }
    int remote_pe = -1;
    if (leader_among(entry, members, local_leader, "local") == this_pe->number)
        remote_pe = leader_among(entry, members_of(entry, remote_group), remote_leader, "remote");
    if (!perform_call(entry, -1, 0, gather, &(struct gathering){local, members, stringtag})) {
        entry->error = shmemu_MPI_Intercomm_create(this_call, object_hand_out(local), local_leader,
                                                   entry->pe->everyone->object.handle, remote_pe,
                                                   tag_for(stringtag, NULL), newintercomm);
        object_take_back(local);
    }
    if (!entry->error)
        comm_take_hints(entry, comm_of(entry, *newintercomm), info);
    object_release(local);
    return entry->error;
}
