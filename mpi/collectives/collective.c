#include "mpi/collectives/collective.h"

#include "core/memory.h"
#include "mpi/collectives/persistent.h"
#include "mpi/errors.h"
#include "mpi/requests/request.h"
#include "mpi/requests/status.h"
#include "mpi/rules.h"

#include <stdlib.h>

struct collective_request {
    struct mpi_request request;
    bool is_concluded;
    uint64_t id; /* for observers */
    struct piggyback piggyback;
    struct mpi_part part;
    MPI_Count *numbers; /* its layouts' counts and displacements; or NULL */
};

static const struct mpi_collective *kind_of(const struct mpi_part *part)
{
    return (const struct mpi_collective *)part->part.collective;
}

static void free_layouts(struct mpi_part *part)
{
    if (part->send.types != part->receive.types)
        free(part->send.types);
    if (part->receive.types)
        free(part->receive.types);
}

static void conclude_part(struct entry *entry, struct mpi_part *part)
{
    if (kind_of(part)->conclude)
        kind_of(part)->conclude(part);
    if (UNLIKELY(part->error))
        reject(entry, part->error, "the ranks disagree on the amount of data");
}

static size_t share_of(const struct mpi_part *part)
{
    const struct block_layout *layout = part->send.blocks ? &part->send : &part->receive;
    enum collective_pattern pattern = kind_of(part)->pattern;
    /* In these the rest of a buffer is the others' blocks. */
    if (layout->blocks <= 1 ||
        (pattern != PATTERN_GATHER && pattern != PATTERN_SCATTER && pattern != PATTERN_ALLGATHER))
        return layout->size;
    if (part->part.group->boundary)
        return 0;
    struct data own = layout_block(layout, part->part.rank);
    return data_size(&own);
}

static bool has_empty_block(const struct mpi_part *part)
{
    const struct block_layout *layout = &part->receive;
    bool has_own = !layout->neighbors && !part->part.group->boundary;
    for (int index = 0; is_uneven(layout) && index < layout->blocks; index++) {
        struct data block = layout_block(layout, index);
        if (!data_size(&block) && !(has_own && index == part->part.rank))
            return true;
    }
    return !layout->size && kind_of(part)->pattern != PATTERN_BARRIER;
}

static COLD struct op describe_op(enum op_kind kind, struct mpi_part *part,
                                  struct piggyback *piggyback)
{
    if (kind == OP_COLLECTIVE && buffers_must_suit_datatypes())
        judge_layouts(part);
    return (struct op){
        .kind = kind,
        .peer = -1,
        .bytes = part->send.size ? part->send.size : part->receive.size,
        .collective = {.group = part->part.group,
                       .rank = part->part.rank,
                       .root = part->part.terms.root,
                       .flow = part->part.is_bystander ? FLOW_NONE : kind_of(part)->flow,
                       .pattern = kind_of(part)->pattern,
                       .sources = part->receive.neighbors,
                       .source_count = part->receive.neighbors ? part->receive.blocks : 0,
                       .scalar = part->part.terms.scalar,
                       .combiner = part->part.terms.combiner,
                       .source = layout_buffer(&part->send),
                       .result = layout_buffer(&part->receive),
                       .share = share_of(part),
                       .may_be_in_place = true,
                       .has_empty_block = has_empty_block(part),
                       .piggyback = piggyback},
    };
}

static bool is_due(const struct mpi_request *request)
{
    const struct collective_request *pending = (const struct collective_request *)request;
    return !pending->piggyback.is_held && collective_is_done(&pending->part.part);
}

static bool advance(struct mpi_request *request)
{
    struct collective_request *pending = (struct collective_request *)request;
    return !pending->piggyback.is_held && collective_test(&pending->part.part);
}

static void describe(const struct mpi_request *request, FILE *out)
{
    const struct part *part = &((const struct collective_request *)request)->part.part;
    collective_describe(part, out);
    fprintf(out, " (%s on %s)", part->call.routine, comm_label(request->comm));
}

static void conclude(struct entry *entry, struct mpi_request *request, MPI_Status *status)
{
    struct collective_request *pending = (struct collective_request *)request;
    status_fill(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0, false);
    if (pending->is_concluded)
        return;
    pending->is_concluded = true;
    if (job.is_observed) {
        struct op done = describe_op(OP_COLLECTIVE_DONE, &pending->part, &pending->piggyback);
        done.call = entry->call;
        done.request = pending->id;
        observe(&done);
        notice_completion(entry->call, pending->id, NULL, -1);
    }
    conclude_part(entry, &pending->part);
}

/* One that MPI_Request_get_status has found complete may be freed, like any other request. */
static bool let_go(struct entry *entry, struct mpi_request *request)
{
    bool is_concluded = ((struct collective_request *)request)->is_concluded;
    if (request->is_active && !is_concluded)
        reject(entry, MPI_ERR_REQUEST, "the request of a collective must be completed, not freed");
    return is_concluded;
}

static uint64_t number(const struct mpi_request *request)
{
    return ((const struct collective_request *)request)->id;
}

static void restart(struct entry *entry, struct mpi_request *request);

static const struct request_class collective_class = {
    is_due, advance, describe, conclude, .start = restart, .let_go = let_go, .number = number};

static void for_objects_used(const struct mpi_part *part, void (*apply)(void *object))
{
    layout_for_types(&part->send, apply);
    layout_for_types(&part->receive, apply);
    apply(part->comm);
    apply(part->made);
}

static void dispose_request(void *object)
{
    struct collective_request *pending = object;
    for_objects_used(&pending->part, object_release);
    free_layouts(&pending->part);
    free(pending->numbers);
    piggyback_release(pending->piggyback);
    if (pending->request.is_persistent)
        group_release(pending->part.part.group);
}

static bool is_never_due(const struct mpi_request *request)
{
    (void)request;
    return false;
}

static bool cannot_advance(struct mpi_request *request)
{
    return is_never_due(request);
}

static void describe_unstarted(const struct mpi_request *request, FILE *out)
{
    fprintf(out, "for the other ranks (%s on %s)", request->call.routine,
            comm_label(request->comm));
}

/* Until observers let it start. */
static const struct request_class unstarted_class = {
    is_never_due, cannot_advance, describe_unstarted, conclude, .let_go = let_go};

static void perform_start(struct op *op)
{
    struct collective_request *pending = op->arguments;
    collective_start(&pending->part.part);
    pending->request.class = &collective_class;
}

/* The last member to start does the work, with its own copy of the program's operation. */
static COLD void observe_start(struct entry *entry, struct collective_request *pending)
{
    struct op op = describe_op(OP_COLLECTIVE, &pending->part, &pending->piggyback);
    op.call = entry->call;
    op.is_nonblocking = op.needs_own_thread = true;
    op.request = pending->id = new_request_id();
    op.threading = entry->op ? NULL : &entry->pe->threading;
    op.perform = perform_start;
    op.arguments = pending;
    pending->request.class = &unstarted_class;
    observe(&op);
}

static void start_part(struct entry *entry, struct collective_request *pending)
{
    if (UNLIKELY(job.is_observed))
        observe_start(entry, pending);
    else
        collective_start(&pending->part.part);
}

static void start_request(struct entry *entry, struct collective_request *pending)
{
    *entry->request = pending->request.object.handle;
    request_activate(entry, &pending->request);
    start_part(entry, pending);
}

static void restart(struct entry *entry, struct mpi_request *request)
{
    struct collective_request *pending = (struct collective_request *)request;
    piggyback_release(pending->piggyback);
    pending->piggyback = (struct piggyback){0};
    pending->is_concluded = false;
    pending->part.error = MPI_SUCCESS;
    start_part(entry, pending);
}

static MPI_Count *keep_array(struct numbers *numbers, int count, MPI_Count *room)
{
    if (!numbers->values)
        return room;
    for (int index = 0; index < count; index++)
        room[index] = number_at(*numbers, index);
    *numbers = wide_numbers(room);
    return room + count;
}

/* The standard has the caller keep these arrays. But the usual libraries are done with them when
 * the call returns, and mpi4py frees them then. */
static MPI_Count *keep_numbers(struct block_layout *send, struct block_layout *receive)
{
    if (!is_uneven(send) && !is_uneven(receive))
        return NULL;
    MPI_Count *all = allocate(2 * (size_t)(send->blocks + receive->blocks), sizeof *all);
    MPI_Count *room = keep_array(&send->counts, send->blocks, all);
    room = keep_array(&send->displacements, send->blocks, room);
    room = keep_array(&receive->counts, receive->blocks, room);
    keep_array(&receive->displacements, receive->blocks, room);
    return all;
}

static struct collective_request *keep_part(const struct mpi_part *part)
{
    struct collective_request *pending =
        object_new(OBJECT_REQUEST, sizeof *pending, dispose_request);
    pending->request.class = &collective_class;
    pending->request.comm = part->comm;
    pending->part = *part;
    pending->numbers = keep_numbers(&pending->part.send, &pending->part.receive);
    pending->part.part.rings_pes = true;
    for_objects_used(part, object_retain);
    return pending;
}

/* A reduction needs its datatype, and only a predefined one is sure to outlast the call. */
static bool may_leave_early(const struct mpi_part *part)
{
    return part->only_sends && part->send.size <= COLLECTIVE_EARLY_BYTES &&
           (part->send.data.type->name || !part->reducer.datatype) && senders_may_leave_early() &&
           collective_may_leave_early(part->part.group, part->part.rank);
}

static void leave_early(const struct mpi_part *part)
{
    const struct block_layout *send = &part->send;
    struct data all = data_slice(&send->data, 0, send->data.count * (size_t)send->blocks);
    struct data copy = all.type->name ? all : packed_data(NULL, send->size);
    struct mpi_part *left = allocate(1, sizeof *left + (size_t)data_bounds(&copy).extent);
    copy.buffer = (char *)(left + 1);
    data_copy(&copy, &all, 0, send->size);
    *left = *part;
    left->send.data = data_slice(&copy, 0, copy.count / (size_t)send->blocks);
    if (part->reducer.datatype)
        left->reduction.source = copy.buffer;
    collective_start_and_abandon(&left->part);
}

static void run_part(struct entry *entry, void *argument)
{
    struct mpi_part *part = argument;
    if (may_leave_early(part)) {
        leave_early(part);
        return;
    }
    collective_run(&part->part);
    conclude_part(entry, part);
}

static COLD void observe_part(struct entry *entry, struct mpi_part *part)
{
    struct op op = describe_op(OP_COLLECTIVE, part, NULL);
    perform_observed(entry, &op, run_part, part);
}

struct entry *enter_persistent(struct entry *entry, MPI_Comm comm, MPI_Info info)
{
    entry->is_persistent = true;
    comm_of(entry, comm);
    hints_of(entry, info);
    return entry;
}

static bool begin_making_persistent(const struct round *round)
{
    compare_routines(round);
    return false;
}

static void make_persistent(struct entry *entry, struct collective_request *pending)
{
    static const struct mpi_collective making = {
        {"making of a persistent collective", begin_making_persistent, NULL}, .flow = FLOW_NONE};
    struct comm *comm = pending->request.comm;
    pending->request.is_persistent = true;
    pending->request.call = pending->request.object.made_by = entry->call;
    pending->part.part.group = next_persistent_group(comm);
    *entry->request = pending->request.object.handle;
    if (!persistent_collectives_meet_when_made())
        return;
    struct mpi_part meeting = {0};
    address_part(entry, comm, &making, &meeting);
    entry->is_nonblocking = false;
    observe_part(entry, &meeting);
}

int take_part(struct entry *entry, struct comm *comm, const struct mpi_collective *kind,
              struct mpi_part *part)
{
    address_part(entry, comm, kind, part);
    part->returns_errors = !comm_errors_are_fatal(comm);
    if (entry->is_nonblocking && require_pointer(entry, entry->request, "request")) {
        (entry->is_persistent ? make_persistent : start_request)(entry, keep_part(part));
        return entry->error;
    }
    if (!entry->error && UNLIKELY(job.is_observed))
        observe_part(entry, part);
    else if (!entry->error)
        run_part(entry, part);
    free_layouts(part);
    return entry->error;
}

int meet(struct entry *entry, struct comm *comm, const struct mpi_collective *kind, void *extra)
{
    return take_part(entry, comm, kind, &(struct mpi_part){.extra = extra});
}

struct meeting {
    struct comm *comm;
    const struct mpi_collective *kind;
};

static void meet_once_complete(struct entry *entry, void *argument)
{
    const struct meeting *meeting = argument;
    observe_completion(entry, meeting->comm->window ? &meeting->comm->queue : NULL, -1, false);
    meet(entry, meeting->comm, meeting->kind, NULL);
}

int complete_and_meet(struct entry *entry, struct comm *comm, const struct mpi_collective *kind)
{
    if (UNLIKELY(job.is_observed))
        return perform_call(entry, -1, 0, meet_once_complete, &(struct meeting){comm, kind});
    return take_part(entry, comm, kind, &(struct mpi_part){.extra = NULL});
}

void compare_routines(const struct round *round)
{
    const struct part *first = round->parts[0];
    for (int rank = 1; routines_must_match() && rank < round->size; rank++) {
        const struct part *other = round->parts[rank];
        if (!is_same_routine(first->call, other->call))
            finding_report(collective_mismatch_finding(
                "PEs meet in one collective call with different routines", first,
                first->call.routine, other, other->call.routine));
    }
}

bool take_root(struct entry *entry, const struct comm *comm, struct mpi_part *part, int root)
{
    if (is_intercomm(comm) && root == MPI_PROC_NULL) {
        part->part.is_bystander = part->only_sends = true;
        part->send = (struct block_layout){packed_data(NULL, 0), .blocks = 1};
    } else if (is_intercomm(comm) && root == MPI_ROOT) {
        part->part.terms.root = comm->group_rank;
        return true;
    } else if (root == MPI_ROOT) {
        reject(entry, MPI_ERR_ROOT, "the root is MPI_ROOT, but %s is not an intercommunicator",
               comm_label(comm));
    } else if (root < 0 || root >= comm->peers) {
        reject_rank(entry, comm, MPI_ERR_ROOT, "root", root);
    } else {
        part->part.terms.root = group_peers_of(comm->group, comm->group_rank).first + root;
        return part->part.terms.root == comm->group_rank;
    }
    return false;
}

static bool coincide(struct data one, struct data other)
{
    return one.buffer == other.buffer && one.type == other.type && data_size(&one) &&
           data_size(&other);
}

/* A layout of one block has it for every rank. */
static struct data block_for(const struct block_layout *layout, int rank)
{
    return layout_block(layout, layout->blocks > 1 ? rank : 0);
}

/* Only blocks that surely overlap count: one array may serve both roles in different places. */
static bool is_aliased(const struct block_layout *send, const struct block_layout *receive,
                       int own_rank)
{
    if (!is_uneven(send) && !is_uneven(receive))
        return coincide(send->data, receive->data) ||
               (send->blocks != receive->blocks &&
                coincide(block_for(send, own_rank), block_for(receive, own_rank)));
    for (int rank = 0; rank < send->blocks || rank < receive->blocks; rank++)
        if (coincide(block_for(send, rank), block_for(receive, rank)))
            return true;
    return false;
}

void check_aliasing(struct entry *entry, const struct mpi_part *part)
{
    if (part->is_in_place || entry->error || !part->send.size || !part->receive.size ||
        LIKELY(!is_aliased(&part->send, &part->receive,
                           is_intercomm(entry->comm) ? 0 : entry->comm->rank)))
        return;
    if (!comm_errors_are_fatal(entry->comm) || is_intercomm(entry->comm)) {
        reject(entry, MPI_ERR_BUFFER, "the send and receive buffers are the same");
        return;
    }
    struct finding *finding =
        finding_new(FINDING_BAD_ARGUMENT, "the send and receive buffers of %s are the same",
                    entry->call.routine);
    finding_site(finding, this_pe->number, entry->call);
    finding_help(finding, "pass MPI_IN_PLACE for one of them; some libraries stop here");
    finding_tolerate(finding);
}

ROUTINE(MPI_Barrier, MPI_Comm comm)
{
    static const struct mpi_collective barrier = {{.name = "barrier"}, .flow = FLOW_ALL_TO_ALL};
    struct entry *entry = ENTER();
    struct comm *meeting = comm_of(entry, comm);
    if (UNLIKELY(job.is_observed || entry->error))
        return meet(entry, meeting, &barrier, NULL);
    collective_barrier(entry->call, meeting->group, meeting->group_rank);
    return MPI_SUCCESS;
}

static int request_barrier(struct entry *entry, MPI_Comm comm)
{
    static const struct mpi_collective barrier = {{.name = "nonblocking barrier"},
                                                  .flow = FLOW_ALL_TO_ALL};
    return meet(entry, comm_of(entry, comm), &barrier, NULL);
}

ROUTINE(MPI_Ibarrier, MPI_Comm comm, MPI_Request *request)
{
    return request_barrier(ENTER_NONBLOCKING(request), comm);
}

ROUTINE(MPI_Barrier_init, MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    return request_barrier(ENTER_PERSISTENT(comm, info, request), comm);
}
