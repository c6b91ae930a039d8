/* Put, get and the accumulates: their arguments. */
#include "core/waiting/wait.h"
#include "mpi/datatypes/buffer_rules.h"
#include "mpi/datatypes/signature.h"
#include "mpi/requests/request.h"
#include "mpi/rules.h"
#include "mpi/windows/epoch_rules.h"
#include "mpi/windows/rma_observed.h"

static bool is_attached(struct window_target *target, MPI_Aint start, MPI_Aint size)
{
    pthread_mutex_lock(&target->mutex);
    /* A datatype may reach into several attachments, so only its two ends are checked. */
    bool has_ends = attachments_cover(&target->attachments, (uintptr_t)start) &&
                    attachments_cover(&target->attachments, (uintptr_t)start + (size_t)size - 1);
    pthread_mutex_unlock(&target->mutex);
    return has_ends;
}

/* Sets the remote buffer. */
static void locate(struct entry *entry, struct rma *access, int rank, MPI_Aint displacement)
{
    struct window_target *target = access->target;
    struct bounds bounds = data_bounds(&access->remote);
    MPI_Aint offset, first = 0;
    bool overflows = __builtin_mul_overflow(displacement, target->displacement_unit, &offset) ||
                     __builtin_add_overflow(offset, bounds.lower, &first);
    access->remote.buffer = displaced(target->base, offset);
    if (!bounds.extent)
        return;
    if (access->window->flavor == MPI_WIN_FLAVOR_DYNAMIC) {
        if (!is_attached(target, first, bounds.extent))
            reject(entry, MPI_ERR_RMA_RANGE, "rank %d has not attached the %td bytes at %#tx", rank,
                   bounds.extent, (size_t)first);
    } else if (overflows || first < 0 || bounds.extent > target->size - first) {
        reject(entry, displacement < 0 ? MPI_ERR_DISP : MPI_ERR_RMA_RANGE,
               "%td bytes at displacement %td (byte %td) are outside the %td that rank %d has in "
               "the window",
               bounds.extent, displacement, first, target->size, rank);
    }
}

static struct rma aim(struct entry *entry, int rank, MPI_Aint displacement, MPI_Count count,
                      MPI_Datatype datatype, MPI_Win handle)
{
    struct rma access = {window_of(entry, handle), .rank = rank, .peer = -1};
    /* Any address will do until the real one is known. */
    access.remote = data_of(entry, &access, count, datatype);
    if (entry->is_nonblocking)
        require_pointer(entry, entry->request, "request");
    if (rank == MPI_PROC_NULL || !require_rank(entry, entry->comm, "target", rank))
        return access;
    if (!window_may_access(access.window, rank))
        (access.window->has_left_fence && !access.window->started.is_open ? reject_leniently
                                                                          : reject)(
            entry, MPI_ERR_RMA_SYNC, "no epoch is open that allows an access to rank %d", rank);
    access.peer = entry->comm->group->pes[rank];
    access.target = &access.window->memory->targets[rank];
    locate(entry, &access, rank, displacement);
    return access;
}

static void require_fit(struct entry *entry, const struct rma *access, const struct data *to,
                        const struct data *from)
{
    if (access->peer < 0 || entry->error)
        return;
    if (data_size(from) > data_size(to))
        reject(entry, MPI_ERR_TRUNCATE, "%zu bytes do not fit the %zu that the %s's count allows",
               data_size(from), data_size(to), to == &access->remote ? "target" : "origin");
    else if (signatures_must_match())
        compare_signatures((struct typed_site){from->type, this_pe->number, entry->call},
                           (struct typed_site){to->type, this_pe->number, entry->call},
                           data_size(from));
}

static COLD void judge_buffers(const struct entry *entry, enum op_kind kind,
                               const struct rma *access)
{
    if (!access->has_copied_operand)
        check_data(entry, "origin buffer", &access->origin, false);
    check_data(entry, kind == OP_GET ? "origin buffer" : "result buffer", &access->result, true);
    check_data(entry, "compare buffer", &access->expected, false);
    if (access->origin.type)
        judge_overlap(entry->call, "target buffer", &access->remote);
}

static ALWAYS_INLINE int perform_access(struct entry *entry, enum op_kind kind, rma_work *work,
                                        const struct rma *access)
{
    if (entry->error)
        return entry->error;
    before_synchronizing();
    if (access->peer >= 0 && data_size(&access->remote)) {
        if (epochs_are_audited())
            audit_access(entry, access->window, access->rank,
                         access->origin.type && data_size(&access->origin));
        if (UNLIKELY(job.is_observed)) {
            if (buffers_must_suit_datatypes())
                judge_buffers(entry, kind, access);
            return rma_observe(entry, kind, work, access);
        }
        window_await_post(entry, access->window, access->rank);
        begin_using_buffers(rma_list_target, access);
        work(access);
        end_using_buffers();
        if (kind != OP_PUT && access->result.type && UNLIKELY(is_oversubscribed()))
            rma_note_fetch(access);
    }
    if (entry->is_nonblocking)
        give_finished_request(entry);
    return MPI_SUCCESS;
}

static int put(struct entry *entry, struct rma access, const void *buffer, MPI_Count count,
               MPI_Datatype datatype)
{
    access.origin = data_of(entry, buffer, count, datatype);
    require_fit(entry, &access, &access.remote, &access.origin);
    return perform_access(entry, OP_PUT, rma_put, &access);
}

static int get(struct entry *entry, struct rma access, void *buffer, MPI_Count count,
               MPI_Datatype datatype)
{
    access.result = data_of(entry, buffer, count, datatype);
    require_fit(entry, &access, &access.result, &access.remote);
    return perform_access(entry, OP_GET, rma_get, &access);
}

static void require_unit(struct entry *entry, const struct data *data, const struct datatype *unit)
{
    if (data_size(data) && (!unit || !data->type->unit || !are_one_type(data->type->unit, unit)))
        reject(entry, MPI_ERR_TYPE,
               "an accumulate's datatypes must be made of one predefined type");
}

/* The access has its result by now, if it fetches. */
static int accumulate(struct entry *entry, struct rma access, const void *buffer, MPI_Count count,
                      MPI_Datatype datatype, MPI_Op op)
{
    const struct datatype *unit = access.remote.type->unit;
    require_unit(entry, &access.remote, unit);
    if (op == MPI_NO_OP && !access.result.type)
        reject(entry, MPI_ERR_OP, "MPI_NO_OP is only for routines that fetch");
    if (op != MPI_NO_OP) {
        access.origin = data_of(entry, buffer, count, datatype);
        require_fit(entry, &access, &access.remote, &access.origin);
        if (data_size(&access.remote))
            require_unit(entry, &access.origin, unit);
    }
    /* An empty buffer has no type to speak of, and mpi4py calls it bytes. */
    if (op != MPI_NO_OP && op != MPI_REPLACE && unit &&
        (data_size(&access.remote) || unit->object.handle != MPI_BYTE))
        access.reducer = reducer_of(entry, op, unit);
    if (access.reducer.function.with_int)
        reject(entry, MPI_ERR_OP, "an accumulate takes only predefined operations");
    return perform_access(entry, OP_ATOMIC, rma_accumulate, &access);
}

static struct rma fetching(struct entry *entry, struct rma access, void *buffer, MPI_Count count,
                           MPI_Datatype datatype)
{
    access.result = data_of(entry, buffer, count, datatype);
    require_fit(entry, &access, &access.result, &access.remote);
    return access;
}

ROUTINE(MPI_Put, const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype,
        int target_rank, MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype,
        MPI_Win win)
{
    struct entry *entry = ENTER();
    struct rma access = aim(entry, target_rank, target_disp, target_count, target_datatype, win);
    return put(entry, access, origin_addr, origin_count, origin_datatype);
}

ROUTINE(MPI_Rput, const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype,
        int target_rank, MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype,
        MPI_Win win, MPI_Request *request)
{
    struct entry *entry = ENTER_NONBLOCKING(request);
    struct rma access = aim(entry, target_rank, target_disp, target_count, target_datatype, win);
    return put(entry, access, origin_addr, origin_count, origin_datatype);
}

ROUTINE(MPI_Get, void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype,
        int target_rank, MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype,
        MPI_Win win)
{
    struct entry *entry = ENTER();
    struct rma access = aim(entry, target_rank, target_disp, target_count, target_datatype, win);
    return get(entry, access, origin_addr, origin_count, origin_datatype);
}

ROUTINE(MPI_Rget, void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype,
        int target_rank, MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype,
        MPI_Win win, MPI_Request *request)
{
    struct entry *entry = ENTER_NONBLOCKING(request);
    struct rma access = aim(entry, target_rank, target_disp, target_count, target_datatype, win);
    return get(entry, access, origin_addr, origin_count, origin_datatype);
}

ROUTINE(MPI_Accumulate, const void *origin_addr, MPI_Count origin_count,
        MPI_Datatype origin_datatype, int target_rank, MPI_Aint target_disp, MPI_Count target_count,
        MPI_Datatype target_datatype, MPI_Op op, MPI_Win win)
{
    struct entry *entry = ENTER();
    struct rma access = aim(entry, target_rank, target_disp, target_count, target_datatype, win);
    return accumulate(entry, access, origin_addr, origin_count, origin_datatype, op);
}

ROUTINE(MPI_Raccumulate, const void *origin_addr, MPI_Count origin_count,
        MPI_Datatype origin_datatype, int target_rank, MPI_Aint target_disp, MPI_Count target_count,
        MPI_Datatype target_datatype, MPI_Op op, MPI_Win win, MPI_Request *request)
{
    struct entry *entry = ENTER_NONBLOCKING(request);
    struct rma access = aim(entry, target_rank, target_disp, target_count, target_datatype, win);
    return accumulate(entry, access, origin_addr, origin_count, origin_datatype, op);
}

ROUTINE(MPI_Get_accumulate, const void *origin_addr, MPI_Count origin_count,
        MPI_Datatype origin_datatype, void *result_addr, MPI_Count result_count,
        MPI_Datatype result_datatype, int target_rank, MPI_Aint target_disp, MPI_Count target_count,
        MPI_Datatype target_datatype, MPI_Op op, MPI_Win win)
{
    struct entry *entry = ENTER();
    struct rma access = aim(entry, target_rank, target_disp, target_count, target_datatype, win);
    return accumulate(entry, fetching(entry, access, result_addr, result_count, result_datatype),
                      origin_addr, origin_count, origin_datatype, op);
}

ROUTINE(MPI_Rget_accumulate, const void *origin_addr, MPI_Count origin_count,
        MPI_Datatype origin_datatype, void *result_addr, MPI_Count result_count,
        MPI_Datatype result_datatype, int target_rank, MPI_Aint target_disp, MPI_Count target_count,
        MPI_Datatype target_datatype, MPI_Op op, MPI_Win win, MPI_Request *request)
{
    struct entry *entry = ENTER_NONBLOCKING(request);
    struct rma access = aim(entry, target_rank, target_disp, target_count, target_datatype, win);
    return accumulate(entry, fetching(entry, access, result_addr, result_count, result_datatype),
                      origin_addr, origin_count, origin_datatype, op);
}

/* Programs often give one variable as both the operand and the result. */
static int update_element(struct entry *entry, struct rma access, const void *operand, void *result,
                          MPI_Op op)
{
    _Alignas(max_align_t) char copy[LARGEST_ELEMENT];
    MPI_Datatype datatype = access.remote.type->object.handle;
    if (!access.remote.type->name)
        return reject(entry, MPI_ERR_TYPE, "the datatype must be a predefined one");
    if (operand && operand == result && op != MPI_NO_OP) {
        operand = memcpy(copy, operand, (size_t)access.remote.type->true_bounds.extent);
        access.has_copied_operand = true;
    }
    return accumulate(entry, fetching(entry, access, result, 1, datatype), operand, 1, datatype,
                      op);
}

ROUTINE(MPI_Fetch_and_op, const void *origin_addr, void *result_addr, MPI_Datatype datatype,
        int target_rank, MPI_Aint target_disp, MPI_Op op, MPI_Win win)
{
    struct entry *entry = ENTER();
    return update_element(entry, aim(entry, target_rank, target_disp, 1, datatype, win),
                          origin_addr, result_addr, op);
}

ROUTINE(MPI_Compare_and_swap, const void *origin_addr, const void *compare_addr, void *result_addr,
        MPI_Datatype datatype, int target_rank, MPI_Aint target_disp, MPI_Win win)
{
    struct entry *entry = ENTER();
    struct rma access = aim(entry, target_rank, target_disp, 1, datatype, win);
    access.expected = data_of(entry, compare_addr, 1, datatype);
    if (access.remote.type->family & (FAMILY_FLOATING | FAMILY_COMPLEX | FAMILY_PAIR))
        reject(entry, MPI_ERR_TYPE, "%s is not an integer, logical or byte type",
               access.remote.type->name);
    return update_element(entry, access, origin_addr, result_addr, MPI_REPLACE);
}
