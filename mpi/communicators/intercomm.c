/* Making an intercommunicator from two intracommunicators, and one of those from it. */
#include "mpi/collectives/collective.h"
#include "mpi/messages/p2p.h"

struct bridge {
    struct comm *local, *child;
    int local_leader;
    /* Only the leader has these. */
    struct comm *peer;
    int remote_leader, tag;
};

static bool overlap(const struct member_set *one, const struct member_set *other)
{
    for (int rank = 0; rank < other->size; rank++)
        if (rank_among(one, other->pes[rank]) != MPI_UNDEFINED)
            return true;
    return false;
}

/* The leader on the lower PE makes the group, with its own side first. Both return a reference, or
 * NULL if the sides overlap. */
static struct group *meet_remote_leader(struct entry *entry, const struct bridge *bridge)
{
    struct comm *peer = bridge->peer;
    int rank = bridge->remote_leader, tag = bridge->tag;
    const struct member_set *own = comm_members(bridge->local), *remote = NULL;
    struct group *group = NULL;
    if (this_pe->number > peer->peer_pes[rank]) {
        send_internally(entry, peer, rank, tag, &own, sizeof own);
        receive_internally(entry, peer, rank, tag, &group, sizeof group);
        return group;
    }
    receive_internally(entry, peer, rank, tag, &remote, sizeof remote);
    if (remote && !overlap(own, remote))
        group =
            group_retain(group_create_two_sided(own->pes, own->size, remote->pes, remote->size));
    send_internally(entry, peer, rank, tag, &group, sizeof group);
    return group;
}

static bool hand_out_group(const struct round *round)
{
    const struct split_part *leader = &part_in(round, round->parts[0]->terms.root)->split;
    for (int rank = 0; leader->new_group && rank < round->size; rank++) {
        struct split_part *member = &part_in(round, rank)->split;
        if (member != leader) {
            member->new_group = group_retain(leader->new_group);
            member->new_rank = leader->new_rank - leader->part.rank + rank;
        }
    }
    return false;
}

/* Each side first agrees on its leader, so that two who think they lead are a mismatch. */
static void build_bridge(struct entry *entry, void *arguments)
{
    static const struct mpi_collective election = {{.name = "choice of a leader"},
                                                   .flow = FLOW_ALL_TO_ALL};
    static const struct mpi_collective creation = {
        {"creation of an intercommunicator", hand_out_group, NULL},
        FLOW_ALL_TO_ALL,
        .conclude = join_new_comm};
    const struct bridge *bridge = arguments;
    take_part(entry, bridge->local, &election,
              &(struct mpi_part){.part.terms.root = bridge->local_leader});
    struct mpi_part part = {.split.part.terms.root = bridge->local_leader, .made = bridge->child};
    if (bridge->peer)
        part.split.new_group = meet_remote_leader(entry, bridge);
    if (part.split.new_group)
        part.split.new_rank = group_rank_of(part.split.new_group, this_pe->number);
    entry->comm = bridge->local;
    take_part(entry, bridge->local, &creation, &part);
    if (!bridge->child->group)
        reject(entry, MPI_ERR_COMM, "the two groups have members in common");
}

static void check_leaders_arguments(struct entry *entry, struct bridge *bridge, MPI_Comm peer_comm)
{
    bridge->peer = comm_of(entry, peer_comm);
    entry->comm = bridge->local;
    require_tag(entry, bridge->tag);
    if (require_rank(entry, bridge->peer, "remote leader", bridge->remote_leader) &&
        rank_among(comm_members(bridge->local), bridge->peer->peer_pes[bridge->remote_leader]) !=
            MPI_UNDEFINED)
        reject(entry, MPI_ERR_RANK, "the remote leader, rank %d of %s, is in the local group",
               bridge->remote_leader, comm_label(bridge->peer));
}

ROUTINE(MPI_Intercomm_create, MPI_Comm local_comm, int local_leader, MPI_Comm peer_comm,
        int remote_leader, int tag, MPI_Comm *newintercomm)
{
    struct entry *entry = ENTER();
    struct comm *local = intracomm_of(entry, local_comm);
    struct bridge bridge = {local, comm_new(local), local_leader, NULL, remote_leader, tag};
    require_pointer(entry, newintercomm, "new communicator");
    if (require_rank(entry, local, "local leader", local_leader) && local->rank == local_leader)
        check_leaders_arguments(entry, &bridge, peer_comm);
    perform_call(entry, -1, 0, build_bridge, &bridge);
    return give_comm(entry, newintercomm, bridge.child);
}

static const char *place_of(const struct split_part *member)
{
    return member->key ? "puts its group last" : "puts its group first";
}

static bool begin_merging(const struct round *round)
{
    for (int rank = 1; rank < round->size; rank++) {
        const struct split_part *below = &part_in(round, rank - 1)->split;
        const struct split_part *member = &part_in(round, rank)->split;
        if (rank_on_side(&member->part) && member->key != below->key)
            collective_mismatch(
                "members of one group give MPI_Intercomm_merge different values of high",
                &below->part, place_of(below), &member->part, place_of(member));
    }
    return merge_begin(round);
}

ROUTINE(MPI_Intercomm_merge, MPI_Comm intercomm, int high, MPI_Comm *newintracomm)
{
    static const struct mpi_collective merging = {
        {"merge", begin_merging, NULL}, FLOW_ALL_TO_ALL, .conclude = join_new_comm};
    struct entry *entry = ENTER();
    struct comm *parent = intercomm_of(entry, intercomm), *child = comm_new(parent);
    require_pointer(entry, newintracomm, "new communicator");
    take_part(entry, parent, &merging, &(struct mpi_part){.split.key = high != 0, .made = child});
    return give_comm(entry, newintracomm, child);
}
