/* What the core cannot do is done here, a piece at a time, in two scratch buffers laid out as the
 * datatype is. A member's piece is read before it is written, so everything works in place. */
#include "mpi/collectives/reduction_work.h"

#include "core/memory.h"
#include "mpi/datatypes/signature.h"
#include "mpi/rules.h"

#include <stdlib.h>

enum { PIECE_BYTES = 8192, STACK_SCRATCH_BYTES = PIECE_BYTES + 2 * CACHE_LINE };

enum reduction_form { REDUCE, SCAN, EXCLUSIVE_SCAN, REDUCE_AND_SCATTER };

struct reduction_work {
    const struct round *round;
    const struct reducer *reducer; /* the worker's, as is the scratch buffers' datatype */
    enum reduction_form form;
    int receiver; /* of a reduction that scatters; of any other, one on the side that receives */
    struct data scratch[2];
    size_t first; /* of the piece, whose length is the scratch buffers' count */
};

static struct data piece_of(const struct reduction_work *work, const struct data *whole,
                            size_t first)
{
    return data_slice(whole, (MPI_Aint)first, work->scratch->count);
}

static void copy_piece(struct data to, struct data from)
{
    data_copy(&to, &from, 0, data_size(&from));
}

static struct data source_of(const struct reduction_work *work, int rank)
{
    return piece_of(work, &part_in(work->round, rank)->send.data, work->first);
}

/* In place, the start of the buffer is still others' input, so the result waits in `extra`. */
static bool waits_for_its_place(const struct mpi_part *part)
{
    return part->is_in_place && part->first_result && data_size(&part->receive.data);
}

static void deliver(const struct reduction_work *work, int rank, struct data values)
{
    const struct mpi_part *part = part_in(work->round, rank);
    size_t first = work->first - part->first_result;
    if (waits_for_its_place(part))
        data_pack((char *)part->extra + first * part->receive.data.type->size, &values, 0,
                  data_size(&values));
    else if (part->receive.blocks)
        copy_piece(piece_of(work, &part->receive.data, first), values);
}

/* The operation sees only scratch buffers: never another PE's memory, which it might overwrite, and
 * where --check would take its loads for races. */
static void reduce_piece(const struct reduction_work *work)
{
    const struct group *group = work->round->parts[work->round->worker]->group;
    struct side senders = group_peers_of(group, work->receiver);
    struct side receivers = group_side_of(group, work->receiver);
    struct data so_far = work->scratch[0];
    copy_piece(so_far, source_of(work, senders.first));
    if (work->form == SCAN)
        deliver(work, 0, so_far);
    for (int rank = 1; rank < senders.size; rank++) {
        struct data next = work->scratch[rank % 2];
        copy_piece(next, source_of(work, senders.first + rank));
        if (work->form == EXCLUSIVE_SCAN)
            deliver(work, rank, so_far);
        reducer_apply(work->reducer, so_far.buffer, next.buffer, next.count);
        so_far = next;
        if (work->form == SCAN)
            deliver(work, rank, so_far);
    }
    for (int rank = 0; work->form == REDUCE && rank < receivers.size; rank++)
        deliver(work, receivers.first + rank, so_far);
    if (work->form == REDUCE_AND_SCATTER)
        deliver(work, work->receiver, so_far);
}

static size_t elements_per_piece(const struct datatype *type)
{
    size_t extent = (size_t)labs(type->bounds.extent);
    return extent && extent < PIECE_BYTES ? PIECE_BYTES / extent : 1;
}

/* An operation may assign whole structs, so there is room for their padding as well as their data.
 * The buffer's address is aligned, wherever the data lies from there. */
static struct bounds scratch_bounds(const struct data *piece)
{
    struct bounds data = data_bounds(piece), one = piece->type->bounds;
    MPI_Aint lower = data.lower, upper = data.lower + data.extent;
    MPI_Aint padded_upper = one.lower + one.extent * (MPI_Aint)piece->count;
    if (one.lower < lower && lower - one.lower <= one.extent)
        lower = one.lower;
    if (padded_upper > upper && padded_upper - upper <= one.extent)
        upper = padded_upper;
    lower &= -(MPI_Aint)CACHE_LINE;
    return (struct bounds){lower, (upper - lower + CACHE_LINE - 1) & -(MPI_Aint)CACHE_LINE};
}

static void reduce_range(const struct round *round, enum reduction_form form, int receiver,
                         size_t first, size_t end)
{
    const struct mpi_part *worker = part_in(round, round->worker);
    if (first >= end || !data_size(&worker->send.data))
        return;
    size_t most = elements_per_piece(worker->send.data.type);
    struct data piece = {NULL, end - first < most ? end - first : most, worker->send.data.type};
    struct bounds bounds = scratch_bounds(&piece);
    CACHE_ALIGNED char on_stack[2 * STACK_SCRATCH_BYTES];
    char *on_heap = bounds.extent > STACK_SCRATCH_BYTES ? allocate(2, (size_t)bounds.extent) : NULL;

    struct reduction_work work = {round, &worker->reducer, form, receiver, {piece, piece}, first};
    for (int index = 0; index < 2; index++)
        work.scratch[index].buffer =
            displaced(on_heap ? on_heap : on_stack, index * bounds.extent - bounds.lower);
    /* The operation may ask about its datatype, even if the program has freed it meanwhile. */
    object_hand_out(piece.type);
    for (; work.first < end; work.first += most) {
        if (end - work.first < most)
            work.scratch[0].count = work.scratch[1].count = end - work.first;
        reduce_piece(&work);
    }
    object_take_back(piece.type);
    free(on_heap);
}

/* The terms compare sizes in bytes, which different datatypes may still add up to. */
static void compare_datatypes(const struct round *round)
{
    const struct mpi_part *first = NULL;
    for (int rank = 0; rank < round->size; rank++) {
        const struct mpi_part *other = part_in(round, rank);
        if (other->part.is_bystander)
            continue;
        if (!first) {
            first = other;
            continue;
        }
        size_t size = data_size(&first->send.data);
        const struct datatype *type = first->send.data.type, *other_type = other->send.data.type;
        if (size && type->size != other_type->size)
            collective_mismatch("PEs meet in one collective call with different types",
                                &first->part, type->name ? type->name : "a derived datatype",
                                &other->part,
                                other_type->name ? other_type->name : "a derived datatype");
        if (signatures_must_match())
            compare_signatures(
                (struct typed_site){other_type, other->part.group->pes[rank], other->part.call},
                (struct typed_site){type, part_pe(&first->part), first->part.call}, size);
    }
    compare_routines(round);
}

static bool begin(const struct round *round, enum reduction_form form,
                  const struct collective *core)
{
    const struct mpi_part *worker = part_in(round, round->worker);
    if (!has_core_kernel(worker) || signatures_must_match() || routines_must_match())
        compare_datatypes(round);
    if (has_core_kernel(worker))
        return core->begin(round);
    const struct data *data = &worker->send.data;
    if (round->size > 1 && data->count > elements_per_piece(data->type))
        return true;
    reduce_range(round, form, 0, 0, data->count);
    return false;
}

/* Shares are whole pieces, so with many members and few elements most of them are empty. */
static void reduce_share(const struct round *round, int rank, enum reduction_form form,
                         int receiver)
{
    const struct mpi_part *worker = part_in(round, round->worker);
    size_t count = worker->send.data.count, most = elements_per_piece(worker->send.data.type);
    size_t pieces = (count + most - 1) / most, size = (size_t)round->size;
    size_t end = pieces * ((size_t)rank + 1) / size * most;
    reduce_range(round, form, receiver, pieces * (size_t)rank / size * most,
                 end < count ? end : count);
}

static void share(const struct round *round, int rank, enum reduction_form form,
                  const struct collective *core)
{
    if (has_core_kernel(part_in(round, round->worker)))
        core->share(round, rank);
    else
        reduce_share(round, rank, form, 0);
}

#define REDUCTION(variable, name, form, core, direction, way)         \
    static bool begin_##variable(const struct round *round)           \
    {                                                                 \
        return begin(round, form, &core);                             \
    }                                                                 \
    static void share_##variable(const struct round *round, int rank) \
    {                                                                 \
        share(round, rank, form, &core);                              \
    }                                                                 \
    const struct mpi_collective variable = {                          \
        {name, begin_##variable, share_##variable}, .flow = direction, .pattern = PATTERN_##way}

REDUCTION(reducing, "reduction", REDUCE, reduction_collective, FLOW_ALL_TO_ROOT, REDUCE);
REDUCTION(reducing_to_all, "reduction", REDUCE, reduction_collective, FLOW_ALL_TO_ALL, ALLREDUCE);
REDUCTION(scanning, "scan", SCAN, inclusive_scan_collective, FLOW_LOWER_TO_HIGHER, SCAN);
REDUCTION(scanning_exclusively, "scan", EXCLUSIVE_SCAN, exclusive_scan_collective,
          FLOW_LOWER_TO_HIGHER, SCAN);

static bool begin_scattering(const struct round *round)
{
    compare_datatypes(round);
    for (int rank = 1; rank < round->size; rank++) {
        const struct mpi_part *below = part_in(round, rank - 1), *part = part_in(round, rank);
        if (rank_on_side(&part->part) &&
            below->first_result + below->receive.data.count != part->first_result)
            collective_mismatch("PEs meet in one collective call with different counts",
                                &below->part, "has one array of counts", &part->part,
                                "has another");
    }
    return round_needs_help(round, part_in(round, round->worker)->send.size * (size_t)round->size);
}

static void share_scattering(const struct round *round, int rank)
{
    struct mpi_part *part = part_in(round, rank);
    if (waits_for_its_place(part))
        part->extra = allocate(data_size(&part->receive.data), 1);
    reduce_range(round, REDUCE_AND_SCATTER, rank, part->first_result,
                 part->first_result + part->receive.data.count);
}

static void put_result_in_place(struct mpi_part *part)
{
    const struct data *result = &part->receive.data;
    if (part->extra)
        data_unpack(result, part->extra, 0, data_size(result));
    free(part->extra);
    part->extra = NULL;
}

const struct mpi_collective reducing_and_scattering = {
    {"reduction", begin_scattering, share_scattering},
    FLOW_ALL_TO_ALL,
    .conclude = put_result_in_place,
    .pattern = PATTERN_REDUCE_SCATTER};

static bool begin_across_to_all(const struct round *round)
{
    compare_datatypes(round);
    return round_needs_help(round, part_in(round, round->worker)->send.size * (size_t)round->size);
}

static void share_across_to_all(const struct round *round, int rank)
{
    reduce_share(round, rank, REDUCE, 0);
    reduce_share(round, rank, REDUCE, round->size - 1);
}

const struct mpi_collective reducing_across_to_all = {
    {"reduction", begin_across_to_all, share_across_to_all},
    .flow = FLOW_ALL_TO_ALL,
    .pattern = PATTERN_ALLREDUCE};

static void reduce_to_root(const struct round *round, int root)
{
    reduce_range(round, REDUCE_AND_SCATTER, root, 0, part_in(round, root)->receive.data.count);
}

/* A bystander does not have the program's operation, and the root may be elsewhere. So the root is
 * left a copy of the senders' parts and operands, in `extra`, and reduces them as it concludes. */
static void leave_operands(const struct round *round, struct mpi_part *root)
{
    struct part **parts = root->extra = allocate((size_t)round->size, sizeof *parts);
    struct side senders = group_peers_of(root->part.group, root->part.rank);
    struct data operands = root->receive.data;
    struct bounds bounds = data_bounds(&operands);
    for (int rank = senders.first; rank < senders.first + senders.size; rank++) {
        struct mpi_part *copy = allocate(1, sizeof *copy + (size_t)bounds.extent);
        operands.buffer = displaced(copy + 1, -bounds.lower);
        copy->send.data = operands;
        copy_piece(operands, part_in(round, rank)->send.data);
        parts[rank] = &copy->part;
    }
}

static void reduce_operands_left(struct mpi_part *root)
{
    struct part **parts = root->extra;
    if (!parts)
        return;
    int size = root->part.group->size, own = root->part.rank;
    parts[own] = &root->part;
    reduce_to_root(&(struct round){parts, size, own}, own);
    for (int rank = 0; rank < size; rank++)
        if (rank != own)
            free(parts[rank]);
    free(parts);
    root->extra = NULL;
}

static bool begin_across(const struct round *round)
{
    check_bystanders(round);
    compare_datatypes(round);
    const struct part *worker = round->parts[round->worker];
    int root = worker->terms.root;
    if (!worker->is_bystander)
        reduce_to_root(round, root);
    else if (part_in(round, root)->reducer.kernel)
        reduce_to_root(&(struct round){round->parts, round->size, root}, root);
    else
        leave_operands(round, part_in(round, root));
    return false;
}

const struct mpi_collective reducing_across = {{"reduction", begin_across, NULL},
                                               FLOW_ALL_TO_ROOT,
                                               .conclude = reduce_operands_left,
                                               .pattern = PATTERN_REDUCE};
