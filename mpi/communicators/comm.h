/* Communicators. Each PE has its own object; what the members share is a core group, whose id keeps
 * their messages apart from every other communicator's. An intercommunicator's has both of its
 * groups, as two sides. */
#pragma once

#include "core/collectives/group.h"
#include "mpi/communicators/members.h"
#include "mpi/info.h"

#include <stdio.h>

struct comm {
    struct object object;
    struct group *group; /* NULL while MPI_Comm_idup is under way */
    int rank, size;      /* in the local group */
    int group_rank;      /* in the core's */
    int peers;           /* the ranks that it can address: the remote group's, or else its own */
    const int *peer_pes;
    uint64_t persistent_collectives;            /* made so far */
    _Atomic(const struct member_set *) members; /* NULL until comm_members is asked */
    _Atomic(struct errhandler *) errhandler;
    struct topology *topology;     /* may be NULL */
    struct info *hints;            /* may be NULL */
    MPI_Win window;                /* that it serves, or NULL */
    struct completion_queue queue; /* of that window's accesses */
    MPI_File file;                 /* that it serves, or NULL */
    struct comm *session;          /* that it is derived from, or is (mpi/sessions.h); or NULL */
    struct attached_buffer *send_buffer; /* may be NULL */
    struct pairing *pairing;             /* of its partitioned messages; may be NULL */
    char name[MPI_MAX_OBJECT_NAME];
};

void create_predefined_comms(struct mpi_pe *pe);

/* With one reference, no live handle and no group yet. It has its parent's handler and session. */
struct comm *comm_new(const struct comm *parent);
/* Takes over a reference to the group, in which it has that rank. */
void comm_join(struct comm *comm, struct group *group, int rank);

static inline bool is_intercomm(const struct comm *comm)
{
    return UNLIKELY(comm->size != comm->group->size);
}

/* The PE whose object it is. */
static inline int comm_pe(const struct comm *comm)
{
    return comm->group->pes[comm->group_rank];
}

/* The local group. */
const struct member_set *comm_members(struct comm *comm);

/* Collective. NULL for a member whose color is MPI_UNDEFINED, and after an error. */
struct comm *comm_split(struct entry *entry, struct comm *parent, int color, int key);

/* Turns the one reference into the program's. The communicator may be NULL. */
int give_comm(struct entry *entry, MPI_Comm *result, struct comm *comm);

struct comm *find_other_comm(struct entry *entry, MPI_Comm handle);

/* From here on, the entry's errors go to this communicator's handler. */
static ALWAYS_INLINE struct comm *comm_of(struct entry *entry, MPI_Comm handle)
{
    entry->comm = handle == MPI_COMM_WORLD && entry->pe->phase == PHASE_OPEN
                      ? entry->pe->world
                      : find_other_comm(entry, handle);
    return entry->comm;
}

/* For routines that take only one kind. */
struct comm *intracomm_of(struct entry *entry, MPI_Comm handle);
struct comm *intercomm_of(struct entry *entry, MPI_Comm handle);

/* The communicator that the program is about to give up, and then the giving up. */
struct comm *freeable_comm_at(struct entry *entry, const MPI_Comm *handle);
int comm_free(struct entry *entry, struct comm *comm, MPI_Comm *handle);

COLD void reject_rank(struct entry *entry, const struct comm *comm, int code, const char *role,
                      int rank);

static inline bool require_rank(struct entry *entry, const struct comm *comm, const char *role,
                                int rank)
{
    if (UNLIKELY(rank < 0 || rank >= comm->peers))
        reject_rank(entry, comm, MPI_ERR_RANK, role, rank);
    return !entry->error;
}

/* For messages: its name, or what it is. */
const char *comm_label(const struct comm *comm);

/* These serve windows too. A name is cut to fit, and loses its trailing spaces. */
int take_name(struct entry *entry, char name[MPI_MAX_OBJECT_NAME], const char *given);
int comm_take_hints(struct entry *entry, struct comm *comm, MPI_Info info);
