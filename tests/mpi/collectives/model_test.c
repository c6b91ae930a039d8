/* Random collectives in their three forms, on one group and between two, against a model in which
 * each element is a function of its sender, its receiver and its place. */
#include "tests/support/ranks.h"

#include <string.h>

enum { RANKS = 6, MOST = 3, ROOM = RANKS * RANKS * MOST, TRIALS = 60, UNWRITTEN = -1 };

enum kind {
    BARRIER,
    BCAST,
    GATHER,
    GATHERV,
    SCATTER,
    SCATTERV,
    REDUCE,
    ALLGATHER,
    ALLGATHERV,
    ALLTOALL,
    ALLTOALLV,
    ALLTOALLW,
    ALLREDUCE,
    REDUCE_SCATTER,
    REDUCE_SCATTER_BLOCK,
    SCAN,
    EXSCAN,
    KINDS
};

enum form { BLOCKING, NONBLOCKING, PERSISTENT };

/* Members are known by their ranks in MPI_COMM_WORLD. */
struct team {
    MPI_Comm comm;
    bool is_inter;
    int own, size, peer_count;
    int peers[RANKS];
};

struct trial {
    const struct team *team;
    enum kind kind;
    enum form form;
    MPI_Op op;
    int count, root, root_argument, salt;
    int first; /* where this rank's results begin, in a reduction that scatters */
    int send_counts[RANKS], receive_counts[RANKS], shares[RANKS];
    int places[RANKS], byte_places[RANKS];
    MPI_Datatype types[RANKS];
    int sent[ROOM], received[ROOM];
};

/* Joins decimal digits, so it is associative and does not commute. */
static int joined(int left, int right)
{
    for (int rest = right; rest; rest /= 10)
        left *= 10;
    return left + right;
}

static void join(void *left, void *right, int *count, MPI_Datatype *type)
{
    EXPECT(*type == MPI_INT);
    for (int index = 0; index < *count; index++)
        ((int *)right)[index] = joined(((int *)left)[index], ((int *)right)[index]);
}

static struct team random_team(uint64_t *seed, bool is_inter)
{
    int order[RANKS] = {0}, place = 0;
    for (int member = 0; member < RANKS; member++) {
        int other = random_between(seed, 0, member);
        order[member] = order[other];
        order[other] = member;
    }
    while (order[place] != rank)
        place++;
    int cut = is_inter ? random_between(seed, 1, RANKS - 1) : 0;
    bool is_low = place < cut;
    struct team team = {.is_inter = is_inter,
                        .own = is_low ? place : place - cut,
                        .size = is_low ? cut : RANKS - cut};
    team.peer_count = is_inter ? RANKS - team.size : RANKS;
    memcpy(team.peers, order + (is_low ? cut : 0), (size_t)team.peer_count * sizeof *order);
    MPI_Comm_split(WORLD, is_low, place, &team.comm);
    if (is_inter) {
        MPI_Comm local = team.comm;
        MPI_Intercomm_create(local, team.size - 1, WORLD, team.peers[team.peer_count - 1], 7,
                             &team.comm);
        MPI_Comm_free(&local);
    }
    return team;
}

static bool reduces(const struct trial *trial)
{
    return trial->kind == REDUCE || trial->kind >= ALLREDUCE;
}

static int count_between(const struct trial *trial, int sender, int receiver)
{
    switch (trial->kind) {
    case BARRIER:
        return 0;
    case GATHERV:
    case ALLGATHERV:
        return (trial->count + sender) % (MOST + 1);
    case SCATTERV:
    case ALLTOALLV:
    case ALLTOALLW:
        return (trial->count + sender + 2 * receiver) % (MOST + 1);
    default:
        return trial->count;
    }
}

static bool has_block_for_each(enum kind kind)
{
    return kind == SCATTER || kind == SCATTERV || (kind >= ALLTOALL && kind <= ALLTOALLW);
}

static int element(const struct trial *trial, int sender, int receiver, int index)
{
    if (reduces(trial))
        return 1 + (trial->salt + sender + index * (sender + 1)) % 9;
    return ((trial->salt * 10 + sender) * 10 + (has_block_for_each(trial->kind) ? receiver : 0)) *
               10 +
           index;
}

static void draw_trial(struct trial *trial, uint64_t *seed, MPI_Op own_op)
{
    const struct team *team = trial->team;
    trial->kind = (enum kind)random_between(seed, 0, (team->is_inter ? SCAN : KINDS) - 1);
    trial->form = (enum form)random_between(seed, BLOCKING, PERSISTENT);
    trial->op = random_between(seed, 0, 1) ? own_op : MPI_SUM;
    trial->count = random_between(seed, 0, MOST);
    trial->root = random_between(seed, 0, RANKS - 1);
    trial->root_argument = trial->root == rank ? MPI_ROOT : MPI_PROC_NULL;
    bool is_even = trial->kind == GATHER || trial->kind == SCATTER || trial->kind == ALLGATHER ||
                   trial->kind == ALLTOALL;
    for (int peer = 0; peer < team->peer_count; peer++) {
        if (team->peers[peer] == trial->root)
            trial->root_argument = peer;
        trial->send_counts[peer] = count_between(trial, rank, team->peers[peer]);
        trial->receive_counts[peer] = count_between(trial, team->peers[peer], rank);
        trial->places[peer] = is_even ? peer * trial->count : (team->peer_count - peer) * MOST;
        trial->byte_places[peer] = trial->places[peer] * (int)sizeof(int);
        trial->types[peer] = MPI_INT;
    }
    if (trial->kind != REDUCE_SCATTER && trial->kind != REDUCE_SCATTER_BLOCK)
        return;
    /* The totals of two groups must be equal. */
    trial->count *= team->is_inter ? team->peer_count : 1;
    for (int member = 0; member < team->size; member++)
        trial->shares[member] = trial->count;
    if (trial->kind == REDUCE_SCATTER && team->size > 1)
        trial->shares[0] = 0, trial->shares[team->size - 1] *= 2;
    for (int member = 0; member < team->own; member++)
        trial->first += trial->shares[member];
    trial->count = trial->shares[team->own];
}

static void fill_buffers(struct trial *trial)
{
    const struct team *team = trial->team;
    bool has_blocks = has_block_for_each(trial->kind);
    for (int index = 0; index < ROOM; index++) {
        trial->sent[index] = element(trial, rank, 0, index);
        trial->received[index] = UNWRITTEN;
    }
    for (int peer = 0; has_blocks && peer < team->peer_count; peer++)
        for (int index = 0; index < trial->send_counts[peer]; index++)
            trial->sent[trial->places[peer] + index] =
                element(trial, rank, team->peers[peer], index);
}

#define CALL(name, nonblocking, ...)                                      \
    (trial->form == BLOCKING ? MPI_##name(__VA_ARGS__, trial->team->comm) \
     : trial->form == NONBLOCKING                                         \
         ? MPI_##nonblocking(__VA_ARGS__, trial->team->comm, request)     \
         : MPI_##name##_init(__VA_ARGS__, trial->team->comm, MPI_INFO_NULL, request))

/* What is not significant is given as nonsense. */
static int call_rooted(struct trial *trial, MPI_Request *request)
{
    int root = trial->root_argument, count = trial->count;
    bool is_root = trial->root == rank, is_member = root >= 0;
    MPI_Datatype roots = is_root ? MPI_INT : MPI_DATATYPE_NULL,
                 members = is_member ? MPI_INT : MPI_DATATYPE_NULL;
    MPI_Datatype type = is_root ? roots : members;
    int *gives = is_member ? trial->sent : NULL, *takes = is_member ? trial->received : NULL;
    int *root_gives = is_root ? trial->sent : NULL, *root_takes = is_root ? trial->received : NULL;
    switch (trial->kind) {
    case BCAST:
        return CALL(Bcast, Ibcast, is_root ? root_gives : takes, count, type, root);
    case GATHER:
        return CALL(Gather, Igather, gives, count, members, root_takes, count, roots, root);
    case GATHERV:
        return CALL(Gatherv, Igatherv, gives, count_between(trial, rank, trial->root), members,
                    root_takes, trial->receive_counts, trial->places, roots, root);
    case SCATTER:
        return CALL(Scatter, Iscatter, root_gives, count, roots, takes, count, members, root);
    case SCATTERV:
        return CALL(Scatterv, Iscatterv, root_gives, trial->send_counts, trial->places, roots,
                    takes, count_between(trial, trial->root, rank), members, root);
    default:
        return CALL(Reduce, Ireduce, gives, root_takes, count, type,
                    root == MPI_PROC_NULL ? MPI_OP_NULL : trial->op, root);
    }
}

static int call(struct trial *trial, MPI_Request *request)
{
    int *sent = trial->sent, *received = trial->received, count = trial->count;
    MPI_Comm comm = trial->team->comm;
    switch (trial->kind) {
    case BARRIER:
        return trial->form == BLOCKING      ? MPI_Barrier(comm)
               : trial->form == NONBLOCKING ? MPI_Ibarrier(comm, request)
                                            : MPI_Barrier_init(comm, MPI_INFO_NULL, request);
    case ALLGATHER:
        return CALL(Allgather, Iallgather, sent, count, MPI_INT, received, count, MPI_INT);
    case ALLGATHERV:
        return CALL(Allgatherv, Iallgatherv, sent, trial->send_counts[0], MPI_INT, received,
                    trial->receive_counts, trial->places, MPI_INT);
    case ALLTOALL:
        return CALL(Alltoall, Ialltoall, sent, count, MPI_INT, received, count, MPI_INT);
    case ALLTOALLV:
        return CALL(Alltoallv, Ialltoallv, sent, trial->send_counts, trial->places, MPI_INT,
                    received, trial->receive_counts, trial->places, MPI_INT);
    case ALLTOALLW:
        return CALL(Alltoallw, Ialltoallw, sent, trial->send_counts, trial->byte_places,
                    trial->types, received, trial->receive_counts, trial->byte_places,
                    trial->types);
    case ALLREDUCE:
        return CALL(Allreduce, Iallreduce, sent, received, count, MPI_INT, trial->op);
    case REDUCE_SCATTER:
        return CALL(Reduce_scatter, Ireduce_scatter, sent, received, trial->shares, MPI_INT,
                    trial->op);
    case REDUCE_SCATTER_BLOCK:
        return CALL(Reduce_scatter_block, Ireduce_scatter_block, sent, received, count, MPI_INT,
                    trial->op);
    case SCAN:
        return CALL(Scan, Iscan, sent, received, count, MPI_INT, trial->op);
    case EXSCAN:
        return CALL(Exscan, Iexscan, sent, received, count, MPI_INT, trial->op);
    default:
        return call_rooted(trial, request);
    }
}

static bool hears_from(const struct trial *trial, int peer)
{
    int sender = trial->team->peers[peer];
    switch (trial->kind) {
    case BCAST:
        return sender == trial->root && rank != trial->root;
    case SCATTER:
    case SCATTERV:
        return sender == trial->root;
    case GATHER:
    case GATHERV:
    case REDUCE:
        return rank == trial->root;
    case SCAN:
    case EXSCAN:
        return peer < trial->team->own + (trial->kind == SCAN);
    default:
        return true;
    }
}

static void compare_with_model(const struct trial *trial)
{
    int expected[ROOM];
    memset(expected, UNWRITTEN, sizeof expected);
    bool has_one_block =
        reduces(trial) || trial->kind == BCAST || trial->kind == SCATTER || trial->kind == SCATTERV;
    for (int peer = 0; peer < trial->team->peer_count; peer++) {
        int sender = trial->team->peers[peer],
            *block = expected + (has_one_block ? 0 : trial->places[peer]);
        for (int index = 0; hears_from(trial, peer) && index < count_between(trial, sender, rank);
             index++) {
            int value = element(trial, sender, rank, trial->first + index);
            if (block[index] == UNWRITTEN)
                block[index] = value;
            else
                block[index] =
                    trial->op == MPI_SUM ? block[index] + value : joined(block[index], value);
        }
    }
    EXPECT(memcmp(expected, trial->received, sizeof expected) == 0);
}

static void run_trial(struct trial *trial)
{
    MPI_Request request = MPI_REQUEST_NULL;
    fill_buffers(trial);
    call(trial, &request);
    if (trial->form != PERSISTENT) {
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        compare_with_model(trial);
        return;
    }
    for (trial->salt = 1; trial->salt <= 2; trial->salt++) {
        fill_buffers(trial);
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        compare_with_model(trial);
    }
    MPI_Request_free(&request);
}

static void run_trials(uint64_t seed, int teams, bool is_inter)
{
    MPI_Op own_op;
    MPI_Op_create(join, false, &own_op);
    while (teams--) {
        struct team team = random_team(&seed, is_inter);
        for (int count = 0; count < TRIALS; count++) {
            struct trial trial = {.team = &team};
            draw_trial(&trial, &seed, own_op);
            run_trial(&trial);
        }
        MPI_Comm_free(&team.comm);
    }
    MPI_Op_free(&own_op);
}

PORTABLE_TEST(collectives_between_two_groups_follow_the_model, RANKS)
{
    run_trials(1, 8, true);
}

PORTABLE_TEST(collectives_within_one_group_follow_the_model, RANKS)
{
    run_trials(2, 4, false);
}

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE(collectives_between_two_groups_follow_the_model),
        CASE(collectives_within_one_group_follow_the_model),
    };
    return RUN_CASES(cases);
}
