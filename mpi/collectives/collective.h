/* MPI's collectives on the core's engine. A routine checks its arguments into a part and takes part
 * with it; whether it then waits, or returns a request that is started or one that is not, is all
 * that tells MPI_Bcast, MPI_Ibcast and MPI_Bcast_init apart.
 */
#pragma once

#include "core/collectives/reduction.h"
#include "core/collectives/split.h"
#include "mpi/collectives/op.h"
#include "mpi/communicators/comm.h"
#include "mpi/datatypes/data.h"

/* A buffer that holds a block for each rank or neighbour. All is zero in one that is not used. */
struct block_layout {
    struct data data; /* the first block, unless the arrays below say otherwise */
    int blocks;
    size_t size; /* of all blocks together */
    struct numbers counts, displacements;
    struct datatype **types; /* from allocate; with them, all displacements are in bytes */
    const int *neighbors;    /* by block, or NULL; that of MPI_PROC_NULL is left alone */
};

static inline bool is_uneven(const struct block_layout *layout)
{
    return layout->counts.values;
}

struct mpi_part;

struct mpi_collective {
    struct collective engine;
    enum flow flow;
    /* On the member's own thread, once the round is done. May be NULL. */
    void (*conclude)(struct mpi_part *part);
    enum collective_pattern pattern;
};

struct mpi_part {
    union {
        struct part part;
        struct reduction_part reduction;
        struct split_part split;
    };
    struct block_layout send, receive;
    struct reducer reducer;
    struct comm *comm;
    size_t first_result; /* the index of its first element, in a reduction that scatters */
    bool is_in_place;
    bool only_sends;     /* and so may leave early */
    bool returns_errors; /* its communicator's handler is not the fatal one */
    _Atomic int error;
    void *extra;       /* the collective's own */
    struct comm *made; /* a new communicator, which must outlast the round */
};

buffer_lister list_part_buffers;

static ALWAYS_INLINE void address_part(const struct entry *entry, struct comm *comm,
                                       const struct mpi_collective *kind, struct mpi_part *part)
{
    part->part.collective = &kind->engine;
    part->part.call = entry->call;
    part->part.group = comm->group;
    part->part.rank = comm->group_rank;
    part->part.list_buffers = list_part_buffers;
    part->comm = comm;
}

#define ENTER_PERSISTENT(comm, info, result) enter_persistent(ENTER_NONBLOCKING(result), comm, info)
struct entry *enter_persistent(struct entry *entry, MPI_Comm comm, MPI_Info info);

/* Where it is not allowed, the buffer's own check says so. */
static inline bool asks_for_in_place(const struct comm *comm, const void *buffer)
{
    return buffer == MPI_IN_PLACE && !is_intercomm(comm);
}

/* The part's terms and buffers are filled in. Does nothing if the entry has failed. */
int take_part(struct entry *entry, struct comm *comm, const struct mpi_collective *kind,
              struct mpi_part *part);

/* For a collective with no buffers. */
int meet(struct entry *entry, struct comm *comm, const struct mpi_collective *kind, void *extra);

/* The same, once the accesses to the communicator's window are complete; or if it has no window,
 * all that this rank has begun. */
int complete_and_meet(struct entry *entry, struct comm *comm, const struct mpi_collective *kind);

static inline struct mpi_part *part_in(const struct round *round, int rank)
{
    return (struct mpi_part *)round->parts[rank];
}

/* Under --check, for a begin: a blocking collective does not match a nonblocking one. */
void compare_routines(const struct round *round);

/* Sets the part's root, and tells whether that is the calling rank. The part of one that
 * passes MPI_PROC_NULL is then complete, as a bystander's. */
bool take_root(struct entry *entry, const struct comm *comm, struct mpi_part *part, int root);

/* Says so if a routine is given one buffer for both roles. */
void check_aliasing(struct entry *entry, const struct mpi_part *part);

static ALWAYS_INLINE struct block_layout even_layout(struct entry *entry, const void *buffer,
                                                     MPI_Count count, MPI_Datatype datatype,
                                                     int blocks)
{
    struct data data = data_of(entry, buffer, blocks || count < 0 ? count : 0, datatype);
    return (struct block_layout){data, blocks, .size = data_size(&data) * (size_t)blocks};
}

struct block_layout uneven_layout(struct entry *entry, const void *buffer, struct numbers counts,
                                  struct numbers displacements, MPI_Datatype datatype, int blocks);
struct block_layout mixed_layout(struct entry *entry, const void *buffer, struct numbers counts,
                                 struct numbers displacements, const MPI_Datatype *datatypes,
                                 int blocks);

struct data layout_block(const struct block_layout *layout, int index);

/* For observers: all the blocks. The result refers to the layout. */
struct buffer layout_buffer(const struct block_layout *layout);

/* Puts its two layouts to the rules of mpi/datatypes/buffer_rules.h. */
COLD void judge_layouts(const struct mpi_part *part);

/* Applies object_retain or object_release to each datatype. */
void layout_for_types(const struct block_layout *layout, void (*apply)(void *object));

/* The conclusion of a collective that begins with split_begin: the part's `made` gets its group. */
void join_new_comm(struct mpi_part *part);
