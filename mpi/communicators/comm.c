#include "mpi/communicators/comm.h"

#include "mpi/attributes.h"
#include "mpi/communicators/topology.h"
#include "mpi/errors.h"
#include "mpi/rules.h"

#include <string.h>
#include <sys/param.h>

static void dispose_comm(void *object)
{
    struct comm *comm = object;
    if (comm->group)
        group_release(comm->group);
    members_release(comm->members);
    object_release(comm->errhandler);
    object_release(comm->hints);
    object_release(comm->session);
    object_release(comm->send_buffer);
    object_release(comm->pairing);
    topology_destroy(comm->topology);
}

struct comm *comm_new(const struct comm *parent)
{
    struct comm *comm = object_new(OBJECT_COMM, sizeof *comm, dispose_comm);
    comm->object.handed_out = 0;
    comm->errhandler = parent ? parent->errhandler : &errors_are_fatal;
    object_retain(comm->errhandler);
    comm->session = parent ? parent->session : NULL;
    object_retain(comm->session);
    return comm;
}

void comm_join(struct comm *comm, struct group *group, int rank)
{
    struct side own = group_side_of(group, rank), peers = group_peers_of(group, rank);
    comm->rank = rank - own.first;
    comm->size = own.size;
    comm->group_rank = rank;
    comm->peers = peers.size;
    comm->peer_pes = group->pes + peers.first;
    comm->group = group;
}

const struct member_set *comm_members(struct comm *comm)
{
    if (!comm->members) {
        /* A thread that got here first has stored the same. */
        const struct member_set *members =
            members_share(comm->group->pes + comm->group_rank - comm->rank, comm->size);
        members_release(atomic_exchange(&comm->members, members));
    }
    return comm->members;
}

static struct comm *create_predefined(const char *name, struct group *group, int rank)
{
    struct comm *comm = comm_new(NULL);
    comm->object.references = 0;
    comm_join(comm, group, rank);
    snprintf(comm->name, sizeof comm->name, "%s", name);
    return comm;
}

void create_predefined_comms(struct mpi_pe *pe)
{
    int number = this_pe->number;
    pe->world = create_predefined("MPI_COMM_WORLD", group_retain(mpi_job.world), number);
    pe->world->object.handle = MPI_COMM_WORLD;
    pe->self = create_predefined("MPI_COMM_SELF", group_create_strided(number, 1, 1), 0);
    pe->self->object.handle = MPI_COMM_SELF;
    pe->everyone = create_predefined("mpi://WORLD", group_retain(mpi_job.everyone), number);
    pe->everyone->object.handed_out = 1;
}

int give_comm(struct entry *entry, MPI_Comm *result, struct comm *comm)
{
    if (comm)
        comm->object.made_by = entry->call;
    if (result)
        *result = comm && !entry->error ? object_hand_out(comm) : MPI_COMM_NULL;
    object_release(comm);
    return entry->error;
}

struct comm *find_other_comm(struct entry *entry, MPI_Comm handle)
{
    if ((handle == MPI_COMM_WORLD || handle == MPI_COMM_SELF) && entry->pe->phase != PHASE_OPEN)
        refuse_entry(entry->call);
    if (handle == MPI_COMM_SELF)
        return entry->pe->self;
    struct comm *comm = object_of(entry, OBJECT_COMM, handle);
    if (comm && !comm->group)
        reject(entry, MPI_ERR_COMM,
               "the communicator is used before its MPI_Comm_idup is complete");
    if (comms_end_with_their_sessions() && comm && comm->session &&
        !comm->session->object.handed_out)
        reject_leniently(entry, MPI_ERR_COMM, "the communicator's session has been finalized");
    return comm && comm->group ? comm : entry->pe->world;
}

struct comm *intracomm_of(struct entry *entry, MPI_Comm handle)
{
    struct comm *comm = comm_of(entry, handle);
    if (!is_intercomm(comm))
        return comm;
    reject(entry, MPI_ERR_COMM,
           "the routine does not take an intercommunicator; MPI_Intercomm_merge makes an "
           "intracommunicator of one");
    return entry->pe->world;
}

struct comm *intercomm_of(struct entry *entry, MPI_Comm handle)
{
    struct comm *comm = comm_of(entry, handle);
    if (!is_intercomm(comm))
        reject(entry, MPI_ERR_COMM, "%s is not an intercommunicator", comm_label(comm));
    return comm;
}

const char *comm_label(const struct comm *comm)
{
    if (*comm->name)
        return comm->name;
    if (comm->group && is_intercomm(comm))
        return "an intercommunicator";
    return comm->window ? "the window" : "a derived communicator";
}

void reject_rank(struct entry *entry, const struct comm *comm, int code, const char *role, int rank)
{
    reject(entry, code, "the %s is rank %d, but %s%s has %d rank%s", role,
           to_program(CONSTANT_RANK, rank), is_intercomm(comm) ? "the remote group of " : "",
           comm_label(comm), comm->peers, comm->peers == 1 ? "" : "s");
}

int take_name(struct entry *entry, char name[MPI_MAX_OBJECT_NAME], const char *given)
{
    if (!require_pointer(entry, given, "name"))
        return entry->error;
    size_t length = strnlen(given, MPI_MAX_OBJECT_NAME - 1);
    while (length && given[length - 1] == ' ')
        length--;
    memcpy(name, given, length);
    name[length] = '\0';
    return MPI_SUCCESS;
}

int comm_take_hints(struct entry *entry, struct comm *comm, MPI_Info info)
{
    const struct info *hints = hints_of(entry, info);
    if (!hints || entry->error)
        return entry->error;
    if (!comm->hints)
        comm->hints = info_new();
    info_merge(comm->hints, hints);
    return MPI_SUCCESS;
}

ROUTINE(MPI_Comm_rank, MPI_Comm comm, int *rank)
{
    struct entry *entry = ENTER();
    return give_int(entry, rank, comm_of(entry, comm)->rank);
}

ROUTINE(MPI_Comm_size, MPI_Comm comm, int *size)
{
    struct entry *entry = ENTER();
    return give_int(entry, size, comm_of(entry, comm)->size);
}

ROUTINE(MPI_Comm_remote_size, MPI_Comm comm, int *size)
{
    struct entry *entry = ENTER();
    return give_int(entry, size, intercomm_of(entry, comm)->peers);
}

static int compare_remote_groups(const struct comm *one, const struct comm *other)
{
    if (!is_intercomm(one) || !is_intercomm(other))
        return is_intercomm(one) == is_intercomm(other) ? MPI_IDENT : MPI_UNEQUAL;
    const struct member_set *left = members_share(one->peer_pes, one->peers);
    const struct member_set *right = members_share(other->peer_pes, other->peers);
    int likeness = compare_members(left, right);
    members_release(left);
    members_release(right);
    return likeness;
}

ROUTINE(MPI_Comm_compare, MPI_Comm comm1, MPI_Comm comm2, int *result)
{
    struct entry *entry = ENTER();
    struct comm *one = comm_of(entry, comm1), *other = comm_of(entry, comm2);
    int local = compare_members(comm_members(one), comm_members(other));
    int remote = compare_remote_groups(one, other);
    int likeness = MAX(local, remote); /* the constants grow with the difference */
    return give_int(entry, result,
                    likeness == MPI_IDENT && one != other ? MPI_CONGRUENT : likeness);
}

ROUTINE(MPI_Comm_test_inter, MPI_Comm comm, int *flag)
{
    struct entry *entry = ENTER();
    return give_int(entry, flag, is_intercomm(comm_of(entry, comm)));
}

struct comm *freeable_comm_at(struct entry *entry, const MPI_Comm *handle)
{
    if (!require_pointer(entry, handle, "communicator"))
        return entry->pe->world;
    struct comm *comm = comm_of(entry, *handle);
    if (comm == entry->pe->world || comm == entry->pe->self)
        reject(entry, MPI_ERR_COMM, "a predefined communicator cannot be freed");
    return comm;
}

int comm_free(struct entry *entry, struct comm *comm, MPI_Comm *handle)
{
    if (entry->error || !attributes_delete_all(entry, *handle))
        return entry->error;
    object_take_back(comm);
    *handle = MPI_COMM_NULL;
    return MPI_SUCCESS;
}

ROUTINE(MPI_Comm_free, MPI_Comm *comm)
{
    struct entry *entry = ENTER();
    return comm_free(entry, freeable_comm_at(entry, comm), comm);
}

ROUTINE(MPI_Comm_set_name, MPI_Comm comm, const char *name)
{
    struct entry *entry = ENTER();
    return take_name(entry, comm_of(entry, comm)->name, name);
}

ROUTINE(MPI_Comm_get_name, MPI_Comm comm, char *name, int *resultlen)
{
    struct entry *entry = ENTER();
    return give_text(entry, name, resultlen, MPI_MAX_OBJECT_NAME,
                     comm == MPI_COMM_NULL ? "MPI_COMM_NULL" : comm_of(entry, comm)->name);
}

ROUTINE(MPI_Comm_set_info, MPI_Comm comm, MPI_Info info)
{
    struct entry *entry = ENTER();
    return comm_take_hints(entry, comm_of(entry, comm), info);
}

ROUTINE(MPI_Comm_get_info, MPI_Comm comm, MPI_Info *info)
{
    static const struct hint defaults[] = {
        {"mpi_assert_no_any_tag", "false"},
        {"mpi_assert_no_any_source", "false"},
        {"mpi_assert_exact_length", "false"},
        {"mpi_assert_allow_overtaking", "false"},
        {"mpi_assert_strict_persistent_collective_ordering", "false"},
        {"mpi_memory_alloc_kinds", MEMORY_KINDS},
        {NULL, NULL},
    };
    struct entry *entry = ENTER();
    return give_hints(entry, info, defaults, comm_of(entry, comm)->hints);
}
