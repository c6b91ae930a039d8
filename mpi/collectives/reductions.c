/* The routines that reduce and scan. */
#include "mpi/collectives/reduction_work.h"

/* An even_layout, written in place: building one and copying it is a third of a one-word sum. */
static ALWAYS_INLINE void set_only_block(struct block_layout *zeroed, struct data data)
{
    zeroed->data = data;
    zeroed->blocks = 1;
    zeroed->size = data_size(&data);
}

/* `results` is how many elements this member gets, or -1 if it has no receiving buffer. */
static void prepare(struct entry *entry, struct mpi_part *part, const void *source, void *result,
                    MPI_Count count, MPI_Count results, MPI_Datatype datatype, MPI_Op op)
{
    part->is_in_place = asks_for_in_place(entry->comm, source) && results >= 0;
    set_only_block(&part->send,
                   data_of(entry, part->is_in_place ? result : source, count, datatype));
    if (results >= 0)
        set_only_block(&part->receive, data_of(entry, result, results, datatype));
    const struct data *data = &part->send.data;
    part->reducer = reducer_of(entry, op, data->type);
    part->reduction.source = data->buffer;
    part->reduction.result = results >= 0 ? result : NULL;
    struct terms *terms = &part->part.terms;
    terms->combiner = part->reducer.combiner;
    terms->scalar = part->reducer.kernel ? data->type->scalar : SCALAR_NONE;
    terms->count = terms->scalar ? data->count : part->send.size;
    check_aliasing(entry, part);
}

/* The root of an intercommunicator contributes nothing, but its `send` still tells the datatype and
 * the count. */
static int reduce_across(struct entry *entry, struct comm *comm, const void *sendbuf, void *recvbuf,
                         MPI_Count count, MPI_Datatype datatype, MPI_Op op, int root)
{
    struct mpi_part part = {0};
    part.only_sends = !take_root(entry, comm, &part, root);
    if (!part.part.is_bystander)
        prepare(entry, &part, part.only_sends ? sendbuf : recvbuf, NULL, count, -1, datatype, op);
    if (!part.only_sends) {
        part.receive = part.send;
        part.send = (struct block_layout){.data = part.receive.data};
    }
    return take_part(entry, comm, &reducing_across, &part);
}

static int reduce(struct entry *entry, const void *sendbuf, void *recvbuf, MPI_Count count,
                  MPI_Datatype datatype, MPI_Op op, int root, MPI_Comm handle)
{
    struct comm *comm = comm_of(entry, handle);
    if (is_intercomm(comm))
        return reduce_across(entry, comm, sendbuf, recvbuf, count, datatype, op, root);
    struct mpi_part part = {0};
    part.only_sends = !take_root(entry, comm, &part, root);
    prepare(entry, &part, sendbuf, recvbuf, count, part.only_sends ? -1 : count, datatype, op);
    return take_part(entry, comm, &reducing, &part);
}

ROUTINE(MPI_Reduce, const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype,
        MPI_Op op, int root, MPI_Comm comm)
{
    return reduce(ENTER(), sendbuf, recvbuf, count, datatype, op, root, comm);
}

ROUTINE(MPI_Ireduce, const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype,
        MPI_Op op, int root, MPI_Comm comm, MPI_Request *request)
{
    return reduce(ENTER_NONBLOCKING(request), sendbuf, recvbuf, count, datatype, op, root, comm);
}

ROUTINE(MPI_Reduce_init, const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype,
        MPI_Op op, int root, MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    return reduce(ENTER_PERSISTENT(comm, info, request), sendbuf, recvbuf, count, datatype, op,
                  root, comm);
}

/* When oversubscribed, each return after a switch of threads is mispredicted, so the blocking form
 * goes straight to the core's shortcut, when nobody observes it. */
static ALWAYS_INLINE int reduce_to_all(struct entry *entry, const void *sendbuf, void *recvbuf,
                                       MPI_Count count, MPI_Datatype datatype, MPI_Op op,
                                       MPI_Comm handle)
{
    struct comm *comm = comm_of(entry, handle);
    struct mpi_part part = {0};
    prepare(entry, &part, sendbuf, recvbuf, count, count, datatype, op);
    if (is_intercomm(comm))
        return take_part(entry, comm, &reducing_across_to_all, &part);
    if (entry->is_nonblocking || entry->error || job.is_observed || !has_core_kernel(&part))
        return take_part(entry, comm, &reducing_to_all, &part);
    address_part(entry, comm, &reducing_to_all, &part);
    reduction_run_for_all(&part.reduction);
    return MPI_SUCCESS;
}

ROUTINE(MPI_Allreduce, const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype,
        MPI_Op op, MPI_Comm comm)
{
    return reduce_to_all(ENTER(), sendbuf, recvbuf, count, datatype, op, comm);
}

ROUTINE(MPI_Iallreduce, const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype,
        MPI_Op op, MPI_Comm comm, MPI_Request *request)
{
    return reduce_to_all(ENTER_NONBLOCKING(request), sendbuf, recvbuf, count, datatype, op, comm);
}

ROUTINE(MPI_Allreduce_init, const void *sendbuf, void *recvbuf, MPI_Count count,
        MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    return reduce_to_all(ENTER_PERSISTENT(comm, info, request), sendbuf, recvbuf, count, datatype,
                         op, comm);
}

static int scan(struct entry *entry, const void *sendbuf, void *recvbuf, MPI_Count count,
                MPI_Datatype datatype, MPI_Op op, MPI_Comm handle)
{
    struct comm *comm = intracomm_of(entry, handle);
    struct mpi_part part = {0};
    prepare(entry, &part, sendbuf, recvbuf, count, count, datatype, op);
    return take_part(entry, comm, &scanning, &part);
}

ROUTINE(MPI_Scan, const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype,
        MPI_Op op, MPI_Comm comm)
{
    return scan(ENTER(), sendbuf, recvbuf, count, datatype, op, comm);
}

ROUTINE(MPI_Iscan, const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype,
        MPI_Op op, MPI_Comm comm, MPI_Request *request)
{
    return scan(ENTER_NONBLOCKING(request), sendbuf, recvbuf, count, datatype, op, comm);
}

ROUTINE(MPI_Scan_init, const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype,
        MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    return scan(ENTER_PERSISTENT(comm, info, request), sendbuf, recvbuf, count, datatype, op, comm);
}

static int scan_exclusively(struct entry *entry, const void *sendbuf, void *recvbuf,
                            MPI_Count count, MPI_Datatype datatype, MPI_Op op, MPI_Comm handle)
{
    struct comm *comm = intracomm_of(entry, handle);
    struct mpi_part part = {0};
    bool has_result = comm->rank > 0 || sendbuf == MPI_IN_PLACE;
    prepare(entry, &part, sendbuf, recvbuf, count, has_result ? count : -1, datatype, op);
    return take_part(entry, comm, &scanning_exclusively, &part);
}

ROUTINE(MPI_Exscan, const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype,
        MPI_Op op, MPI_Comm comm)
{
    return scan_exclusively(ENTER(), sendbuf, recvbuf, count, datatype, op, comm);
}

ROUTINE(MPI_Iexscan, const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype,
        MPI_Op op, MPI_Comm comm, MPI_Request *request)
{
    return scan_exclusively(ENTER_NONBLOCKING(request), sendbuf, recvbuf, count, datatype, op,
                            comm);
}

ROUTINE(MPI_Exscan_init, const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype,
        MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    return scan_exclusively(ENTER_PERSISTENT(comm, info, request), sendbuf, recvbuf, count,
                            datatype, op, comm);
}

/* With no counts, every member gets `count` elements. */
static int reduce_and_scatter(struct entry *entry, struct comm *comm, const void *source,
                              void *result, struct numbers counts, MPI_Count count,
                              MPI_Datatype datatype, MPI_Op op)
{
    struct mpi_part part = {0};
    MPI_Count total = 0, own = 0;
    for (int rank = 0; rank < comm->size; rank++) {
        MPI_Count share = counts.values ? number_at(counts, rank) : count;
        if (rank == comm->rank) {
            part.first_result = (size_t)total;
            own = share;
        }
        if (!require_count(entry, share))
            return entry->error;
        if (__builtin_add_overflow(total, share, &total))
            return reject(entry, MPI_ERR_COUNT,
                          "the counts add up to more than an MPI_Count holds");
    }
    prepare(entry, &part, source, result, total, own, datatype, op);
    part.is_in_place |= source == result && !is_intercomm(comm);
    return take_part(entry, comm, &reducing_and_scattering, &part);
}

static int scatter_unevenly(struct entry *entry, const void *sendbuf, void *recvbuf,
                            struct numbers recvcounts, MPI_Datatype datatype, MPI_Op op,
                            MPI_Comm handle)
{
    struct comm *comm = comm_of(entry, handle);
    require_pointer(entry, recvcounts.values, "counts");
    return reduce_and_scatter(entry, comm, sendbuf, recvbuf, recvcounts, 0, datatype, op);
}

ROUTINE(MPI_Reduce_scatter, const void *sendbuf, void *recvbuf, struct numbers recvcounts,
        MPI_Datatype datatype, MPI_Op op, MPI_Comm comm)
{
    return scatter_unevenly(ENTER(), sendbuf, recvbuf, recvcounts, datatype, op, comm);
}

ROUTINE(MPI_Ireduce_scatter, const void *sendbuf, void *recvbuf, struct numbers recvcounts,
        MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Request *request)
{
    return scatter_unevenly(ENTER_NONBLOCKING(request), sendbuf, recvbuf, recvcounts, datatype, op,
                            comm);
}

ROUTINE(MPI_Reduce_scatter_init, const void *sendbuf, void *recvbuf, struct numbers recvcounts,
        MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    return scatter_unevenly(ENTER_PERSISTENT(comm, info, request), sendbuf, recvbuf, recvcounts,
                            datatype, op, comm);
}

static int scatter_evenly(struct entry *entry, const void *sendbuf, void *recvbuf,
                          MPI_Count recvcount, MPI_Datatype datatype, MPI_Op op, MPI_Comm handle)
{
    return reduce_and_scatter(entry, comm_of(entry, handle), sendbuf, recvbuf, int_numbers(NULL),
                              recvcount, datatype, op);
}

ROUTINE(MPI_Reduce_scatter_block, const void *sendbuf, void *recvbuf, MPI_Count recvcount,
        MPI_Datatype datatype, MPI_Op op, MPI_Comm comm)
{
    return scatter_evenly(ENTER(), sendbuf, recvbuf, recvcount, datatype, op, comm);
}

ROUTINE(MPI_Ireduce_scatter_block, const void *sendbuf, void *recvbuf, MPI_Count recvcount,
        MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Request *request)
{
    return scatter_evenly(ENTER_NONBLOCKING(request), sendbuf, recvbuf, recvcount, datatype, op,
                          comm);
}

ROUTINE(MPI_Reduce_scatter_block_init, const void *sendbuf, void *recvbuf, MPI_Count recvcount,
        MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    return scatter_evenly(ENTER_PERSISTENT(comm, info, request), sendbuf, recvbuf, recvcount,
                          datatype, op, comm);
}
