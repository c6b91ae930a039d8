/* A share is a range of elements, taken across all members. It is worked through in pieces that fit
 * the first-level cache, and a member's piece is read before it is written. */
#include "core/collectives/reduction.h"

#include "core/collectives/small_group.h"
#include "core/kernels/copy.h"

enum { PIECE_BYTES = 8192 };

struct piece {
    const struct round *round;
    combine_kernel *combine;
    size_t offset, bytes, count;
};

struct piece_buffer {
    CACHE_ALIGNED char bytes[PIECE_BYTES];
};

static const char *source_of(const struct piece *piece, int rank)
{
    return (const char *)((struct reduction_part *)piece->round->parts[rank])->source +
           piece->offset;
}

/* NULL for a member that gets none. */
static char *result_of(const struct piece *piece, int rank)
{
    char *result = ((struct reduction_part *)piece->round->parts[rank])->result;
    return result ? result + piece->offset : NULL;
}

static void deliver(const struct piece *piece, int rank, const char *values)
{
    char *result = result_of(piece, rank);
    if (result && result != values)
        copy_bytes(result, values, piece->bytes);
}

/* The last step writes straight into the worker's result, which saves a copy. */
static void reduce_piece(const struct piece *piece)
{
    struct piece_buffer total;
    char *own_result = result_of(piece, piece->round->worker);
    const char *so_far = source_of(piece, 0);
    for (int rank = 1; rank < piece->round->size; rank++) {
        char *into = rank == piece->round->size - 1 && own_result ? own_result : total.bytes;
        piece->combine(into, so_far, source_of(piece, rank), piece->count);
        so_far = into;
    }
    for (int rank = 0; rank < piece->round->size; rank++)
        deliver(piece, rank, so_far);
}

static void scan_piece_inclusively(const struct piece *piece)
{
    struct piece_buffer total;
    copy_bytes(total.bytes, source_of(piece, 0), piece->bytes);
    deliver(piece, 0, total.bytes);
    for (int rank = 1; rank < piece->round->size; rank++) {
        piece->combine(total.bytes, total.bytes, source_of(piece, rank), piece->count);
        deliver(piece, rank, total.bytes);
    }
}

static void scan_piece_exclusively(const struct piece *piece)
{
    struct piece_buffer totals[2];
    copy_bytes(totals[1].bytes, source_of(piece, 0), piece->bytes);
    for (int rank = 1; rank < piece->round->size; rank++) {
        const char *below = totals[rank % 2].bytes;
        piece->combine(totals[1 - rank % 2].bytes, below, source_of(piece, rank), piece->count);
        deliver(piece, rank, below);
    }
}

static void for_pieces(const struct round *round, size_t first, size_t end,
                       void (*work)(const struct piece *))
{
    const struct terms *terms = &round->parts[round->worker]->terms;
    size_t size = scalar_size(terms->scalar);
    struct piece piece = {round, combine_kernel_for(terms->combiner, terms->scalar), 0, 0, 0};
    for (; first < end; first += piece.count) {
        piece.count = (end - first) * size <= PIECE_BYTES ? end - first : PIECE_BYTES / size;
        piece.offset = first * size;
        piece.bytes = piece.count * size;
        work(&piece);
    }
}

/* Shares are whole pieces, so with many members and few elements most of them are empty. */
static void share_pieces(const struct round *round, int rank, void (*work)(const struct piece *))
{
    const struct terms *terms = &round->parts[round->worker]->terms;
    size_t per_piece = PIECE_BYTES / scalar_size(terms->scalar);
    size_t pieces = (terms->count + per_piece - 1) / per_piece;
    size_t first = pieces * (size_t)rank / (size_t)round->size * per_piece;
    size_t end = pieces * ((size_t)rank + 1) / (size_t)round->size * per_piece;
    for_pieces(round, first, end < terms->count ? end : terms->count, work);
}

static bool begin_pieces(const struct round *round, void (*work)(const struct piece *))
{
    const struct terms *terms = &round->parts[round->worker]->terms;
    if (round->size > 1 && terms->count * scalar_size(terms->scalar) > PIECE_BYTES)
        return true;
    for_pieces(round, 0, terms->count, work);
    return false;
}

void reduction_run_for_all(struct reduction_part *own)
{
    const struct part *part = &own->part;
    const struct terms *terms = &part->terms;
    size_t bytes = terms->count * scalar_size(terms->scalar);
    struct payloads payloads = small_allgather(part, own->source, bytes);
    if (!payloads.first) {
        collective_run(&own->part);
        return;
    }
    combine_kernel *combine = combine_kernel_for(terms->combiner, terms->scalar);
    const void *so_far = payloads.first;
    for (int rank = 1; rank < part->group->size && bytes; rank++, so_far = own->result)
        combine(own->result, so_far, payload_of(payloads, rank), terms->count);
    if (so_far != own->result)
        copy_bytes(own->result, so_far, bytes);
}

#define COLLECTIVE(variable, name, work)                              \
    static bool begin_##variable(const struct round *round)           \
    {                                                                 \
        return begin_pieces(round, work);                             \
    }                                                                 \
    static void share_##variable(const struct round *round, int rank) \
    {                                                                 \
        share_pieces(round, rank, work);                              \
    }                                                                 \
    const struct collective variable = {name, begin_##variable, share_##variable}

COLLECTIVE(reduction_collective, "reduction", reduce_piece);
COLLECTIVE(inclusive_scan_collective, "inclusive scan", scan_piece_inclusively);
COLLECTIVE(exclusive_scan_collective, "exclusive scan", scan_piece_exclusively);
