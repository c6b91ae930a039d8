/* Put, get and the accumulates. */
#include "core/waiting/wait.h"
#include "mpi/collectives/op.h"
#include "mpi/datatypes/signature.h"
#include "mpi/requests/request.h"
#include "mpi/windows/window.h"

enum { PIECE_BYTES = 4096 };

/* Each of the three local buffers has a null type unless the routine has it. */
struct access {
    struct window *window;
    struct window_target *target;
    int rank, peer; /* the peer is -1 for MPI_PROC_NULL */
    struct data remote, origin, result, expected;
    struct reducer reducer; /* with no kernel, the origin replaces the target */
};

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
static void locate(struct entry *entry, struct access *access, int rank, MPI_Aint displacement)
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

static struct access aim(struct entry *entry, int rank, MPI_Aint displacement, int count,
                         MPI_Datatype datatype, MPI_Win handle)
{
    struct access access = {window_of(entry, handle), .rank = rank, .peer = -1};
    /* Any address will do until the real one is known. */
    access.remote = data_of(entry, &access, count, datatype);
    if (entry->is_nonblocking)
        require_pointer(entry, entry->request, "request");
    if (rank == MPI_PROC_NULL || !require_rank(entry, entry->comm, "target", rank))
        return access;
    if (!window_may_access(access.window, rank))
        reject(entry, MPI_ERR_RMA_SYNC, "no epoch is open that allows an access to rank %d", rank);
    access.peer = entry->comm->group->pes[rank];
    access.target = &access.window->memory->targets[rank];
    locate(entry, &access, rank, displacement);
    return access;
}

static void require_fit(struct entry *entry, const struct access *access, const struct data *to,
                        const struct data *from)
{
    if (access->peer < 0 || entry->error)
        return;
    if (data_size(from) > data_size(to))
        reject(entry, MPI_ERR_TRUNCATE, "%zu bytes do not fit the %zu that the %s's count allows",
               data_size(from), data_size(to), to == &access->remote ? "target" : "origin");
    else if (job.options.check)
        compare_signatures((struct typed_site){from->type, this_pe->number, entry->call},
                           (struct typed_site){to->type, this_pe->number, entry->call},
                           data_size(from));
}

/* A program that fetches one word again and again may be waiting for it to change. */
static void note_fetch(const struct access *access)
{
    uint64_t word = 0;
    size_t size = data_size(&access->remote);
    if (size <= sizeof word && is_oversubscribed()) {
        data_pack(&word, &access->result, 0, size);
        poll_fetched(access->remote.buffer, word);
    }
}

/* The mutex may be held for good, by this thread or by another that has crashed. */
static void list_attachment_at(const struct access *access, const void *address,
                               struct blame *blame)
{
    struct window_target *target = access->target;
    bool is_locked = pthread_mutex_trylock(&target->mutex) == 0;
    const struct call *call = attachments_cover(&target->attachments, (uintptr_t)address);
    if (call)
        blame_consider(blame, (struct passed_buffer){access->peer, *call, "memory", address, 1});
    if (is_locked)
        pthread_mutex_unlock(&target->mutex);
}

/* The other buffers are the present call's own. */
static void list_target_memory(const void *context, struct blame *blame)
{
    const struct access *access = context;
    if (access->window->flavor == MPI_WIN_FLAVOR_DYNAMIC) {
        list_attachment_at(access, blame_address(blame), blame);
        list_attachment_at(access, data_start(&access->remote), blame);
    } else {
        blame_data(blame, access->peer, access->target->created_by, "memory", &access->remote);
    }
}

/* perform_access ends the use. */
static void begin_access(struct entry *entry, const struct access *access)
{
    window_await_post(entry, access->window, access->rank);
    begin_using_buffers(list_target_memory, access);
}

static void perform_put(struct entry *entry, void *argument)
{
    const struct access *access = argument;
    begin_access(entry, access);
    data_copy(&access->remote, &access->origin, 0, data_size(&access->origin));
}

static void perform_get(struct entry *entry, void *argument)
{
    const struct access *access = argument;
    begin_access(entry, access);
    data_copy(&access->result, &access->remote, 0, data_size(&access->remote));
    note_fetch(access);
}

/* Brings the next of the data into an array of its predefined type, or back. */
static void load_units(const struct data *units, struct cursor *from)
{
    char packed[PIECE_BYTES];
    data_pack_next(packed, from, data_size(units));
    data_unpack(units, packed, 0, data_size(units));
}

static void store_units(struct cursor *to, const struct data *units)
{
    char packed[PIECE_BYTES];
    data_pack(packed, units, 0, data_size(units));
    data_unpack_next(to, packed, data_size(units));
}

static bool is_aligned_array(const struct data *data)
{
    const struct datatype *unit = data->type->unit;
    return is_contiguous(data->type, data->count) && unit->family != FAMILY_PAIR &&
           (uintptr_t)data_start(data) % unit->alignment == 0;
}

static void combine(const struct access *access)
{
    struct datatype *unit = access->remote.type->unit;
    size_t count = data_size(&access->origin) / unit->size;
    if (is_aligned_array(&access->origin) && is_aligned_array(&access->remote)) {
        reducer_apply(&access->reducer, data_start(&access->origin), data_start(&access->remote),
                      count);
        return;
    }
    CACHE_ALIGNED char operands[PIECE_BYTES], values[PIECE_BYTES];
    size_t most = PIECE_BYTES / (size_t)unit->bounds.extent;
    struct cursor origin, loaded, stored;
    data_open(&origin, &access->origin, 0);
    data_open(&loaded, &access->remote, 0);
    data_open(&stored, &access->remote, 0);
    for (size_t done = 0; done < count; done += most) {
        size_t piece = count - done < most ? count - done : most;
        load_units(&(struct data){operands, piece, unit}, &origin);
        load_units(&(struct data){values, piece, unit}, &loaded);
        reducer_apply(&access->reducer, operands, values, piece);
        store_units(&stored, &(struct data){values, piece, unit});
    }
    cursor_close(&origin);
    cursor_close(&loaded);
    cursor_close(&stored);
}

static void perform_accumulate(struct entry *entry, void *argument)
{
    const struct access *access = argument;
    size_t size = data_size(&access->remote);
    begin_access(entry, access);
    pthread_mutex_lock(&access->target->mutex);
    bool changes = access->origin.type && data_size(&access->origin) &&
                   (!access->expected.type ||
                    memcmp(access->expected.buffer, access->remote.buffer, size) == 0);
    if (access->result.type)
        data_copy(&access->result, &access->remote, 0, size);
    if (changes && access->reducer.kernel)
        combine(access);
    else if (changes)
        data_copy(&access->remote, &access->origin, 0, data_size(&access->origin));
    pthread_mutex_unlock(&access->target->mutex);
    if (access->result.type)
        note_fetch(access);
}

static COLD struct op describe_op(enum op_kind kind, const struct access *access)
{
    struct op op = {.kind = kind, .peer = access->peer, .bytes = data_size(&access->remote)};
    if (kind == OP_ATOMIC) {
        op.amo.atomic.action = !access->origin.type    ? ATOMIC_FETCH
                               : access->expected.type ? ATOMIC_COMPARE_SWAP
                                                       : ATOMIC_SWAP;
        op.amo.atomic.scalar = access->remote.type->unit->scalar;
        op.amo.atomic.target = data_start(&access->remote);
        op.amo.is_fetching = access->result.type;
    } else {
        op.transfer.local = data_region(kind == OP_PUT ? &access->origin : &access->result);
        op.transfer.remote = data_region(&access->remote);
    }
    return op;
}

static int perform_access(struct entry *entry, enum op_kind kind, routine_work *work,
                          struct access *access)
{
    if (entry->error)
        return entry->error;
    before_synchronizing();
    if (access->peer >= 0 && data_size(&access->remote)) {
        if (UNLIKELY(job.is_observed)) {
            struct op op = describe_op(kind, access);
            perform_observed(entry, &op, work, access);
        } else {
            work(entry, access);
        }
        end_using_buffers();
    }
    if (entry->is_nonblocking)
        give_finished_request(entry);
    return MPI_SUCCESS;
}

static int put(struct entry *entry, struct access access, const void *buffer, int count,
               MPI_Datatype datatype)
{
    access.origin = data_of(entry, buffer, count, datatype);
    require_fit(entry, &access, &access.remote, &access.origin);
    return perform_access(entry, OP_PUT, perform_put, &access);
}

static int get(struct entry *entry, struct access access, void *buffer, int count,
               MPI_Datatype datatype)
{
    access.result = data_of(entry, buffer, count, datatype);
    require_fit(entry, &access, &access.result, &access.remote);
    return perform_access(entry, OP_GET, perform_get, &access);
}

static void require_unit(struct entry *entry, const struct data *data, const struct datatype *unit)
{
    if (data_size(data) && (!unit || data->type->unit != unit))
        reject(entry, MPI_ERR_TYPE,
               "an accumulate's datatypes must be made of one predefined type");
}

/* The access has its result by now, if it fetches. */
static int accumulate(struct entry *entry, struct access access, const void *buffer, int count,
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
    if (op != MPI_NO_OP && op != MPI_REPLACE && unit)
        access.reducer = reducer_of(entry, op, unit);
    if (access.reducer.function)
        reject(entry, MPI_ERR_OP, "an accumulate takes only predefined operations");
    return perform_access(entry, OP_ATOMIC, perform_accumulate, &access);
}

static struct access fetching(struct entry *entry, struct access access, void *buffer, int count,
                              MPI_Datatype datatype)
{
    access.result = data_of(entry, buffer, count, datatype);
    require_fit(entry, &access, &access.result, &access.remote);
    return access;
}

ROUTINE(MPI_Put, const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
        int target_rank, MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype,
        MPI_Win win)
{
    struct entry *entry = ENTER();
    struct access access = aim(entry, target_rank, target_disp, target_count, target_datatype, win);
    return put(entry, access, origin_addr, origin_count, origin_datatype);
}

ROUTINE(MPI_Rput, const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
        int target_rank, MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype,
        MPI_Win win, MPI_Request *request)
{
    struct entry *entry = ENTER_NONBLOCKING(request);
    struct access access = aim(entry, target_rank, target_disp, target_count, target_datatype, win);
    return put(entry, access, origin_addr, origin_count, origin_datatype);
}

ROUTINE(MPI_Get, void *origin_addr, int origin_count, MPI_Datatype origin_datatype, int target_rank,
        MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPI_Win win)
{
    struct entry *entry = ENTER();
    struct access access = aim(entry, target_rank, target_disp, target_count, target_datatype, win);
    return get(entry, access, origin_addr, origin_count, origin_datatype);
}

ROUTINE(MPI_Rget, void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
        int target_rank, MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype,
        MPI_Win win, MPI_Request *request)
{
    struct entry *entry = ENTER_NONBLOCKING(request);
    struct access access = aim(entry, target_rank, target_disp, target_count, target_datatype, win);
    return get(entry, access, origin_addr, origin_count, origin_datatype);
}

ROUTINE(MPI_Accumulate, const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
        int target_rank, MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype,
        MPI_Op op, MPI_Win win)
{
    struct entry *entry = ENTER();
    struct access access = aim(entry, target_rank, target_disp, target_count, target_datatype, win);
    return accumulate(entry, access, origin_addr, origin_count, origin_datatype, op);
}

ROUTINE(MPI_Raccumulate, const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
        int target_rank, MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype,
        MPI_Op op, MPI_Win win, MPI_Request *request)
{
    struct entry *entry = ENTER_NONBLOCKING(request);
    struct access access = aim(entry, target_rank, target_disp, target_count, target_datatype, win);
    return accumulate(entry, access, origin_addr, origin_count, origin_datatype, op);
}

ROUTINE(MPI_Get_accumulate, const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
        void *result_addr, int result_count, MPI_Datatype result_datatype, int target_rank,
        MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPI_Op op,
        MPI_Win win)
{
    struct entry *entry = ENTER();
    struct access access = aim(entry, target_rank, target_disp, target_count, target_datatype, win);
    return accumulate(entry, fetching(entry, access, result_addr, result_count, result_datatype),
                      origin_addr, origin_count, origin_datatype, op);
}

ROUTINE(MPI_Rget_accumulate, const void *origin_addr, int origin_count,
        MPI_Datatype origin_datatype, void *result_addr, int result_count,
        MPI_Datatype result_datatype, int target_rank, MPI_Aint target_disp, int target_count,
        MPI_Datatype target_datatype, MPI_Op op, MPI_Win win, MPI_Request *request)
{
    struct entry *entry = ENTER_NONBLOCKING(request);
    struct access access = aim(entry, target_rank, target_disp, target_count, target_datatype, win);
    return accumulate(entry, fetching(entry, access, result_addr, result_count, result_datatype),
                      origin_addr, origin_count, origin_datatype, op);
}

enum { LARGEST_ELEMENT = 32 };

/* Programs often give one variable as both the operand and the result. */
static int update_element(struct entry *entry, struct access access, const void *operand,
                          void *result, MPI_Op op)
{
    _Alignas(max_align_t) char copy[LARGEST_ELEMENT];
    MPI_Datatype datatype = access.remote.type->object.handle;
    if (!access.remote.type->name)
        return reject(entry, MPI_ERR_TYPE, "the datatype must be a predefined one");
    if (operand && operand == result && op != MPI_NO_OP)
        operand = memcpy(copy, operand, (size_t)access.remote.type->true_bounds.extent);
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
    struct access access = aim(entry, target_rank, target_disp, 1, datatype, win);
    access.expected = data_of(entry, compare_addr, 1, datatype);
    if (access.remote.type->family & (FAMILY_FLOATING | FAMILY_COMPLEX | FAMILY_PAIR))
        reject(entry, MPI_ERR_TYPE, "%s is not an integer, logical or byte type",
               access.remote.type->name);
    return update_element(entry, access, origin_addr, result_addr, MPI_REPLACE);
}
