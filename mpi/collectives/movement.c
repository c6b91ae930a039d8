#include "mpi/collectives/movement.h"

#include "core/findings/finding.h"
#include "core/memory.h"
#include "mpi/communicators/topology.h"
#include "mpi/datatypes/signature.h"
#include "mpi/rules.h"

#include <stdlib.h>

enum { SWAPPED_AT_ONCE = 4096 };

static struct typed_site site_of(const struct mpi_part *member, const struct data *data)
{
    const struct part *part = &member->part;
    return (struct typed_site){data->type, part->group->pes[part->rank], part->call};
}

/* Programs get by with sending less than there is room for in the v and w forms, and with as many
 * elements of a smaller type, so those two are tolerated. */
static COLD void report_sizes(const struct mpi_part *sender, const struct data *from,
                              struct mpi_part *receiver, const struct data *to)
{
    size_t sent = data_size(from), expected = data_size(to);
    bool is_tolerated =
        sent < expected &&
        (is_uneven(&sender->send) || is_uneven(&receiver->receive) || from->count == to->count);
    if (receiver->returns_errors && !is_tolerated) {
        receiver->error = sent > expected ? MPI_ERR_TRUNCATE : MPI_ERR_COUNT;
        return;
    }
    struct finding *finding = finding_new(FINDING_COLLECTIVE_MISMATCH,
                                          "PEs meet in one collective call with different %s",
                                          from->count == to->count ? "types" : "counts");
    const char *rank = sender->part.group->boundary ? "remote rank" : "rank";
    char *gives = format_text("%s sends %zu bytes to %s %d", sender->part.call.routine, sent, rank,
                              rank_on_side(&receiver->part));
    char *takes = format_text("%s expects %zu bytes from %s %d", receiver->part.call.routine,
                              expected, rank, rank_on_side(&sender->part));
    collective_add_side(finding, &sender->part, gives);
    collective_add_side(finding, &receiver->part, takes);
    free(gives);
    free(takes);
    finding_help(finding, "the two sides must agree on type and count; a count is what goes to or "
                          "comes from one rank, not the total");
    if (is_tolerated)
        finding_tolerate(finding);
    else
        finding_stop(finding);
}

/* How many bytes are to go from the one block to the other. */
static size_t agree(const struct mpi_part *sender, const struct data *from,
                    struct mpi_part *receiver, const struct data *to)
{
    size_t sent = data_size(from), expected = data_size(to);
    if (UNLIKELY(sent != expected))
        report_sizes(sender, from, receiver, to);
    size_t size = sent < expected ? sent : expected;
    if (signatures_must_match())
        compare_signatures(site_of(sender, from), site_of(receiver, to), size);
    return size;
}

static void move(const struct mpi_part *sender, int from_index, struct mpi_part *receiver,
                 int to_index)
{
    struct data from = layout_block(&sender->send, from_index);
    struct data to = layout_block(&receiver->receive, to_index);
    data_copy(&to, &from, 0, agree(sender, &from, receiver, &to));
}

static bool begin_moving(const struct round *round)
{
    compare_routines(round);
    size_t bytes = 0;
    for (int rank = 0; rank < round->size; rank++)
        bytes += part_in(round, rank)->receive.size;
    return round_needs_help(round, bytes);
}

static bool begin_rooted(const struct round *round)
{
    check_bystanders(round);
    return begin_moving(round);
}

static struct mpi_part *root_of(const struct round *round)
{
    return part_in(round, round->parts[round->worker]->terms.root);
}

static void share_broadcast(const struct round *round, int rank)
{
    if (part_in(round, rank)->receive.blocks)
        move(root_of(round), 0, part_in(round, rank), 0);
}

static void share_gather(const struct round *round, int rank)
{
    if (!part_in(round, rank)->is_in_place)
        move(part_in(round, rank), 0, root_of(round), rank_on_side(round->parts[rank]));
}

static void share_scatter(const struct round *round, int rank)
{
    if (!part_in(round, rank)->is_in_place)
        move(root_of(round), rank_on_side(round->parts[rank]), part_in(round, rank), 0);
}

static void share_gather_to_all(const struct round *round, int rank)
{
    struct mpi_part *own = part_in(round, rank);
    struct side peers = group_peers_of(own->part.group, rank);
    for (int peer = 0; peer < peers.size; peer++) {
        const struct mpi_part *sender = part_in(round, peers.first + peer);
        if (sender != own || !sender->is_in_place)
            move(sender, sender->is_in_place ? peer : 0, own, peer);
    }
}

static size_t piece_of(size_t size, size_t first)
{
    size_t rest = first < size ? size - first : 0;
    return rest < SWAPPED_AT_ONCE ? rest : SWAPPED_AT_ONCE;
}

/* Both directions at once: a piece of each is read before either is written. */
static void swap_blocks(struct mpi_part *one, struct mpi_part *other)
{
    struct mpi_part *members[2] = {one, other};
    struct type_cursor sources[2], destinations[2];
    size_t sizes[2];
    for (int way = 0; way < 2; way++) {
        struct mpi_part *sender = members[way], *receiver = members[1 - way];
        struct data from = layout_block(&sender->send, rank_on_side(&receiver->part));
        struct data to = layout_block(&receiver->receive, rank_on_side(&sender->part));
        sizes[way] = agree(sender, &from, receiver, &to);
        data_open(&sources[way], &from, 0);
        data_open(&destinations[way], &to, 0);
    }
    char pieces[2][SWAPPED_AT_ONCE];
    for (size_t first = 0; first < sizes[0] || first < sizes[1]; first += SWAPPED_AT_ONCE) {
        for (int way = 0; way < 2; way++)
            data_pack_next(pieces[way], &sources[way], piece_of(sizes[way], first));
        for (int way = 0; way < 2; way++)
            data_unpack_next(&destinations[way], pieces[way], piece_of(sizes[way], first));
    }
    for (int way = 0; way < 2; way++) {
        cursor_close(&sources[way]);
        cursor_close(&destinations[way]);
    }
}

static bool overwrites_itself(const struct mpi_part *part)
{
    return part->send.data.buffer == part->receive.data.buffer;
}

static void share_exchange(const struct round *round, int rank)
{
    struct mpi_part *own = part_in(round, rank);
    struct side peers = group_peers_of(own->part.group, rank);
    int own_index = rank_on_side(&own->part);
    for (int source = peers.first; source < peers.first + peers.size; source++) {
        struct mpi_part *other = part_in(round, source);
        if (source == rank ? !own->is_in_place
                           : !overwrites_itself(own) && !overwrites_itself(other))
            move(other, own_index, own, source - peers.first);
        else if (source != rank && (source < rank) == (source + rank) % 2)
            swap_blocks(own, other); /* one of each pair, spread evenly */
    }
}

static bool counts_nothing(struct numbers counts, int length)
{
    while (counts.values && length && !number_at(counts, length - 1))
        length--;
    return !length;
}

/* A member that sends nothing may pass an unset pointer, which may happen to equal MPI_IN_PLACE. It
 * can be told by its counts, which are in `extra`, and because the others are not in place. */
static bool begin_exchange(const struct round *round)
{
    int in_place = 0;
    for (int rank = 0; rank < round->size; rank++)
        in_place += part_in(round, rank)->is_in_place;
    for (int rank = 0; in_place && in_place < round->size && rank < round->size; rank++) {
        struct mpi_part *part = part_in(round, rank);
        struct numbers counts = {part->extra, part->receive.counts.are_wide};
        if (part->is_in_place && counts_nothing(counts, round->size))
            part->send.counts = counts;
    }
    return begin_moving(round);
}

static COLD _Noreturn void report_missing_edge(const struct mpi_part *sender,
                                               const struct mpi_part *receiver)
{
    collective_mismatch("the ranks disagree on an edge of their graph", &receiver->part,
                        "has the other as a source", &sender->part, "lacks it as a destination");
}

static void move_from_neighbors(const struct round *round, int rank, bool has_block_for_each)
{
    struct mpi_part *own = part_in(round, rank);
    const struct topology *topology = own->comm->topology;
    for (int index = 0; index < topology->sources.count; index++) {
        int source = topology->sources.values[index];
        if (source == MPI_PROC_NULL)
            continue;
        const struct mpi_part *sender = part_in(round, source);
        int from_index = matching_destination(topology, rank, index, sender->comm->topology);
        if (from_index < 0)
            report_missing_edge(sender, own);
        move(sender, has_block_for_each ? from_index : 0, own, index);
    }
}

static void share_neighbor_gather(const struct round *round, int rank)
{
    move_from_neighbors(round, rank, false);
}

static void share_neighbor_exchange(const struct round *round, int rank)
{
    move_from_neighbors(round, rank, true);
}

#define MOVEMENT(variable, name, begin, share, direction, way) \
    const struct mpi_collective variable = {                   \
        {name, begin, share}, .flow = FLOW_##direction, .pattern = PATTERN_##way}

MOVEMENT(broadcasting, "broadcast", begin_rooted, share_broadcast, ROOT_TO_ALL, BROADCAST);
MOVEMENT(gathering, "gather", begin_rooted, share_gather, ALL_TO_ROOT, GATHER);
MOVEMENT(scattering, "scatter", begin_rooted, share_scatter, ROOT_TO_ALL, SCATTER);
MOVEMENT(gathering_to_all, "allgather", begin_moving, share_gather_to_all, ALL_TO_ALL, ALLGATHER);
MOVEMENT(exchanging_with_all, "alltoall", begin_exchange, share_exchange, ALL_TO_ALL, ALLTOALL);
MOVEMENT(gathering_from_neighbors, "neighbor allgather", begin_moving, share_neighbor_gather,
         ALL_TO_ALL, NEIGHBORS);
MOVEMENT(exchanging_with_neighbors, "neighbor alltoall", begin_moving, share_neighbor_exchange,
         ALL_TO_ALL, NEIGHBORS);
