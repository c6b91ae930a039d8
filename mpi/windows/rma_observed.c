#include "mpi/windows/rma_observed.h"

#include "core/memory.h"
#include "mpi/requests/request.h"
#include "mpi/requests/status.h"

struct rma_record {
    struct mpi_request request;
    struct rma access;
    rma_work *work;
    struct datatype *origin_type; /* which the access loses once it works from a copy */
    struct atomic_arrays arrays;
    struct pe *pe;
    struct completion_queue *queue;
    uint64_t id;
    _Atomic bool is_locally_complete;
    _Atomic bool is_performed; /* from then on its PE may free it */
    _Alignas(max_align_t) char operand[LARGEST_ELEMENT];
};

static bool is_due(const struct mpi_request *request)
{
    return ((const struct rma_record *)request)->is_locally_complete;
}

static bool advance(struct mpi_request *request)
{
    return is_due(request);
}

static void describe(const struct mpi_request *request, FILE *out)
{
    fprintf(out, "for its %s to rank %d", request->call.routine,
            ((const struct rma_record *)request)->access.rank);
}

static void conclude(struct entry *entry, struct mpi_request *request, MPI_Status *status)
{
    const struct rma_record *record = (const struct rma_record *)request;
    notice_completion(entry->call, record->id, record->queue, record->access.peer);
    status_fill(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0, false);
}

static void fail_to_cancel(struct entry *entry, struct mpi_request *request)
{
    (void)entry;
    (void)request;
}

/* The window keeps it for as long as it is pending. */
static bool let_go(struct entry *entry, struct mpi_request *request)
{
    (void)entry;
    (void)request;
    return true;
}

static uint64_t number(const struct mpi_request *request)
{
    return ((const struct rma_record *)request)->id;
}

static const struct request_class rma_class = {
    is_due,           advance,         describe, conclude, .cancel = fail_to_cancel,
    .let_go = let_go, .number = number};

static void for_objects_used(const struct rma_record *record, void (*apply)(void *object))
{
    apply(record->access.remote.type);
    apply(record->access.result.type);
    apply(record->origin_type);
    apply(CONTAINER_OF(record->queue, struct comm, queue));
}

static void dispose_record(void *record)
{
    for_objects_used(record, object_release);
}

static void fill_in(struct rma_record *record, struct entry *entry, rma_work *work,
                    const struct rma *access)
{
    record->request.call = entry->call;
    record->access = *access;
    record->work = work;
    record->origin_type = access->origin.type;
    record->pe = this_pe;
    record->queue = &access->window->comm->queue;
}

static void complete_locally(struct rma_record *record)
{
    record->is_locally_complete = true;
    bell_ring_lightly(&record->pe->bell);
}

static void list_buffers(const void *context, struct blame *blame)
{
    const struct rma_record *record = context;
    const struct rma *access = &record->access;
    int pe = record->pe->number;
    if (access->origin.type)
        blame_data(blame, pe, record->request.call, "origin buffer", &access->origin);
    if (access->result.type)
        blame_data(blame, pe, record->request.call, "result buffer", &access->result);
    rma_list_target(access, blame);
}

static void perform(struct op *op)
{
    struct rma_record *record = op->arguments;
    begin_using_buffers(list_buffers, record);
    if (op->kind == OP_PUT && op->transfer.is_divisible)
        copy_bytes(op->transfer.remote.region.start, op->transfer.local.region.start,
                   op->transfer.remote.region.block_size);
    else
        record->work(&record->access);
    end_using_buffers();
    complete_locally(record);
    record->is_performed = true;
}

static void *copy_source(struct op *op)
{
    struct rma_record *record = op->arguments;
    struct data *origin = &record->access.origin;
    size_t size = data_size(origin);
    char *copy = reallocate(NULL, size, 1);
    data_pack(copy, origin, 0, size);
    *origin = packed_data(copy, size);
    if (op->kind == OP_PUT)
        op->transfer.local = data_buffer(origin);
    else
        record->arrays.operands = data_buffer(origin);
    complete_locally(record);
    return copy;
}

static struct buffer buffer_if_any(const struct data *data)
{
    return data->type ? data_buffer(data) : buffer_of((struct region){0});
}

static enum atomic_action action_of(const struct rma *access)
{
    static const enum atomic_action by_combiner[COMBINE_COUNT] = {
        [COMBINE_NONE] = ATOMIC_SWAP,
        [COMBINE_SUM] = ATOMIC_ADD,
        [COMBINE_PRODUCT] = ATOMIC_MULTIPLY,
        [COMBINE_MIN] = ATOMIC_MIN,
        [COMBINE_MAX] = ATOMIC_MAX,
        [COMBINE_BIT_AND] = ATOMIC_AND,
        [COMBINE_BIT_OR] = ATOMIC_OR,
        [COMBINE_BIT_XOR] = ATOMIC_XOR,
        [COMBINE_LOGICAL_AND] = ATOMIC_LOGICAL_AND,
        [COMBINE_LOGICAL_OR] = ATOMIC_LOGICAL_OR,
        [COMBINE_LOGICAL_XOR] = ATOMIC_LOGICAL_XOR,
        [COMBINE_MIN_LOCATION] = ATOMIC_MIN_LOCATION,
        [COMBINE_MAX_LOCATION] = ATOMIC_MAX_LOCATION,
    };
    if (!access->origin.type)
        return ATOMIC_FETCH;
    return access->expected.type ? ATOMIC_COMPARE_SWAP : by_combiner[access->reducer.combiner];
}

static void describe_atomic(struct op *op, struct rma_record *record)
{
    struct rma *access = &record->access;
    /* The routine's own copy of an operand that is also the result ends with the call. */
    if (access->has_copied_operand)
        access->origin.buffer = memcpy(record->operand, access->origin.buffer,
                                       (size_t)access->origin.type->true_bounds.extent);
    record->arrays =
        (struct atomic_arrays){data_buffer(&access->remote), buffer_if_any(&access->origin),
                               buffer_if_any(&access->expected), buffer_if_any(&access->result)};
    if (access->has_copied_operand)
        record->arrays.operands = record->arrays.results;
    op->amo.atomic = (struct atomic){action_of(access), access->remote.type->unit->scalar,
                                     .target = data_start(&access->remote)};
    op->amo.is_fetching = access->result.type;
    op->amo.arrays = &record->arrays;
}

static bool is_one_block(const struct buffer *buffer)
{
    return !buffer->map && buffer->region.blocks == 1;
}

static void describe_transfer(struct op *op, const struct rma *access)
{
    struct buffer *local = &op->transfer.local, *remote = &op->transfer.remote;
    *local = data_buffer(op->kind == OP_PUT ? &access->origin : &access->result);
    *remote = data_buffer(&access->remote);
    op->transfer.is_divisible = is_one_block(local) && is_one_block(remote) &&
                                local->region.block_size == remote->region.block_size;
}

static bool is_performed(const void *record)
{
    return ((const struct rma_record *)record)->is_performed;
}

struct rma_call {
    enum op_kind kind;
    struct rma_record *record;
};

static void issue(struct entry *entry, void *argument)
{
    const struct rma_call *call = argument;
    struct rma_record *record = call->record;
    struct rma *access = &record->access;
    struct op op = {.kind = call->kind,
                    .peer = access->peer,
                    .call = entry->call,
                    .bytes = data_size(&access->remote),
                    .is_nonblocking = true,
                    .queue = record->queue,
                    .perform = perform,
                    .arguments = record};
    if (op.kind == OP_ATOMIC)
        describe_atomic(&op, record);
    else
        describe_transfer(&op, access);
    if (!access->result.type && data_size(&access->origin))
        op.copy_source = copy_source;
    if (entry->is_nonblocking) {
        op.request = record->id = new_request_id();
        *entry->request = object_hand_out(record);
        request_activate(entry, &record->request);
    }
    window_await_post(entry, access->window, access->rank);
    observe(&op);
}

/* For an access that may be deferred, or that has a request. */
static bool issue_lasting(struct entry *entry, enum op_kind kind, rma_work *work,
                          const struct rma *access)
{
    struct rma_record *record = object_new(OBJECT_REQUEST, sizeof *record, dispose_record);
    record->request.object.handed_out = 0;
    record->request.class = &rma_class;
    fill_in(record, entry, work, access);
    for_objects_used(record, object_retain);
    perform_call(entry, access->peer, 0, issue, &(struct rma_call){kind, record});
    bool is_done = record->is_performed;
    if (is_done)
        object_release(record);
    else
        window_keep_until(access->window, record, is_performed);
    return is_done;
}

int rma_observe(struct entry *entry, enum op_kind kind, rma_work *work, const struct rma *access)
{
    bool is_done = true;
    if (observers_schedule() || entry->is_nonblocking) {
        is_done = issue_lasting(entry, kind, work, access);
    } else {
        struct rma_record record;
        fill_in(&record, entry, work, access);
        perform_call(entry, access->peer, 0, issue, &(struct rma_call){kind, &record});
    }
    if (is_done && access->result.type)
        rma_note_fetch(access);
    return entry->error;
}
