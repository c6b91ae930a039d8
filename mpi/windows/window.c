/* Making and freeing windows, and asking about them. */
#include "mpi/windows/window.h"

#include "core/heap/fresh.h"
#include "core/memory.h"
#include "mpi/attributes.h"
#include "mpi/collectives/collective.h"
#include "mpi/communicators/group.h"
#include "mpi/datatypes/buffer_rules.h"
#include "mpi/windows/memory_rules.h"

#include <stdlib.h>

enum { LEAST_PENDING_ROOM = 16 };

struct offer {
    struct window *window;
    char *base;
    MPI_Aint size;
    MPI_Aint displacement_unit;
};

static void release_memory(struct window_memory *memory)
{
    if (!memory || --memory->references)
        return;
    for (int rank = 0; rank < memory->size; rank++) {
        attachments_clear(&memory->targets[rank].attachments);
        fair_lock_close(&memory->targets[rank].lock);
    }
    free(memory->shared_block);
    free(memory->targets);
    free(memory);
}

static void dispose_window(void *object)
{
    struct window *window = object;
    window_forget_locks(window);
    while (window->pending_count)
        object_release(window->pending_records[--window->pending_count]);
    free(window->pending_records);
    release_memory(window->memory);
    object_release(window->comm);
    free(window->started.ranks);
    free(window->posted.ranks);
    free(window->own_block);
}

void window_keep_until(struct window *window, void *record, bool (*is_done)(const void *record))
{
    pthread_mutex_lock(&window->mutex);
    if (window->pending_count == window->pending_room) {
        void **records = window->pending_records;
        size_t kept = 0;
        for (size_t index = 0; index < window->pending_count; index++)
            if (is_done(records[index]))
                object_release(records[index]);
            else
                records[kept++] = records[index];
        window->pending_count = kept;
        window->pending_room = 2 * kept + LEAST_PENDING_ROOM;
        window->pending_records = reallocate(records, window->pending_room, sizeof *records);
    }
    window->pending_records[window->pending_count++] = record;
    pthread_mutex_unlock(&window->mutex);
}

static struct window_target *own_target(const struct window *window)
{
    return &window->memory->targets[window->comm->rank];
}

static struct offer *offer_of(const struct round *round, int rank)
{
    return part_in(round, rank)->extra;
}

/* In whole words, so that its last one can be seen to be unwritten. NULL if there is no room. */
static char *fresh_block(const struct window *window, size_t size)
{
    size_t words = size ? (size - 1) / sizeof(uint64_t) + 1 : 1;
    size_t alignment = alignment_asked_for(window->comm->hints, _Alignof(max_align_t));
    void *block = NULL;
    if (alignment == _Alignof(max_align_t))
        block = calloc(words, sizeof(uint64_t));
    else if (posix_memalign(&block, alignment, words * sizeof(uint64_t)) == 0)
        memset(block, 0, words * sizeof(uint64_t));
    fresh_fill(block, words * sizeof(uint64_t));
    return block;
}

/* One block, if it can be had, with the ranks' parts one after another. An empty part has a null
 * base, as in other libraries. */
static void allocate_shared_block(const struct round *round, struct window_memory *memory)
{
    size_t total = 0;
    for (int rank = 0; rank < round->size; rank++)
        if (__builtin_add_overflow(total, memory->targets[rank].size, &total))
            return;
    char *next = memory->shared_block = fresh_block(offer_of(round, 0)->window, total);
    for (int rank = 0; next && rank < round->size; rank++) {
        memory->targets[rank].base = memory->targets[rank].size ? next : NULL;
        next += memory->targets[rank].size;
    }
}

static bool begin_creation(const struct round *round)
{
    compare_routines(round);
    struct window_memory *memory = allocate(1, sizeof *memory);
    int first = round->parts[0]->group->pes[0];
    memory->name = ++job.pes[first].mpi->windows_led * MAX_PES + (uint64_t)first;
    memory->references = memory->size = round->size;
    memory->targets = allocate_aligned((size_t)round->size, sizeof *memory->targets);
    for (int rank = 0; rank < round->size; rank++) {
        const struct offer *offer = offer_of(round, rank);
        struct window_target *target = &memory->targets[rank];
        target->created_by = round->parts[rank]->call;
        target->base = offer->base;
        target->size = offer->size;
        target->displacement_unit = offer->displacement_unit;
        target->unit_attribute = int_or_undefined(offer->displacement_unit);
        fair_lock_open(&target->lock, round->size);
        pthread_mutex_init(&target->mutex, NULL);
        offer->window->memory = memory;
    }
    if (offer_of(round, 0)->window->flavor == MPI_WIN_FLAVOR_SHARED)
        allocate_shared_block(round, memory);
    return split_begin(round);
}

static struct window *new_window(struct entry *entry, int flavor, MPI_Info info)
{
    struct window *window = object_new(OBJECT_WINDOW, sizeof *window, dispose_window);
    window->object.made_by = entry->call;
    window->flavor = flavor;
    window->model = MPI_WIN_UNIFIED;
    window->comm = comm_new(NULL);
    window->comm->window = window->object.handle;
    window->comm->queue =
        (struct completion_queue){completion_queue_new_id(), .orders_atomics = true};
    pthread_mutex_init(&window->mutex, NULL);
    comm_take_hints(entry, window->comm, info);
    return window;
}

static void check_offer(struct entry *entry, const struct comm *parent, int flavor,
                        struct offer offer)
{
    if (offer.size < 0)
        reject(entry, MPI_ERR_SIZE, "the size is negative (%td)", offer.size);
    if (offer.displacement_unit < 1)
        reject(entry, MPI_ERR_DISP, "the displacement unit is %td", offer.displacement_unit);
    if (flavor == MPI_WIN_FLAVOR_CREATE && offer.size && !offer.base)
        reject(entry, MPI_ERR_BASE, "the base is a null pointer, and the size is %td", offer.size);
    if (flavor == MPI_WIN_FLAVOR_CREATE)
        check_bytes(entry, "memory", offer.base, (size_t)offer.size);
    for (int rank = 0; flavor == MPI_WIN_FLAVOR_SHARED && rank < parent->size; rank++)
        if (job_node_of(parent->group->pes[rank]) != job_node_of(this_pe->number))
            reject(entry, MPI_ERR_RMA_SHARED,
                   "rank %d is on another node; use a communicator from MPI_Comm_split_type", rank);
}

static void give_base(struct entry *entry, void *result, const struct window *window)
{
    const struct window_target *target = own_target(window);
    if (window->own_block || window->memory->shared_block)
        memcpy(result, &target->base, sizeof target->base);
    else
        reject(entry, MPI_ERR_NO_MEM, "cannot allocate %td bytes", target->size);
}

static void notice_memory(const struct entry *entry, enum op_kind kind, const struct window *window,
                          void *start, MPI_Aint size)
{
    if (start && !entry->error)
        observe_notice((struct op){kind, .call = entry->call, .queue = &window->comm->queue,
                                   .memory = {start, (size_t)size, start == window->own_block,
                                              window->flavor == MPI_WIN_FLAVOR_DYNAMIC}});
}

void window_settle_stores(struct call call, struct window *window, bool asserts_none)
{
    const struct window_target *own = own_target(window);
    pthread_mutex_lock(&window->mutex);
    uint64_t since = window->fences.stores_since;
    pthread_mutex_unlock(&window->mutex);
    observe_notice((struct op){
        OP_STORES_SETTLED, .call = call,
        .stores = {region_of(own->base, 1, asserts_none ? (size_t)own->size : 0), &since}});
    pthread_mutex_lock(&window->mutex);
    window->fences.stores_since = since;
    pthread_mutex_unlock(&window->mutex);
}

static MPI_Aint total_size(const struct window_memory *memory)
{
    MPI_Aint total = 0;
    for (int rank = 0; rank < memory->size; rank++)
        total += memory->targets[rank].size;
    return total;
}

/* For the two flavors that allocate, the base goes to `base_result`. */
static int create(struct entry *entry, int flavor, struct offer offer, MPI_Info info,
                  MPI_Comm handle, void *base_result, MPI_Win *result)
{
    static const struct mpi_collective creation = {
        {"creation of a window", begin_creation, NULL}, FLOW_ALL_TO_ALL, .conclude = join_new_comm};
    struct comm *parent = intracomm_of(entry, handle);
    bool allocates = flavor == MPI_WIN_FLAVOR_ALLOCATE || flavor == MPI_WIN_FLAVOR_SHARED;
    check_offer(entry, parent, flavor, offer);
    if ((allocates && !require_pointer(entry, base_result, "base")) ||
        !require_pointer(entry, result, "new window"))
        return entry->error;

    struct window *window = offer.window = new_window(entry, flavor, info);
    if (flavor == MPI_WIN_FLAVOR_ALLOCATE)
        offer.base = window->own_block = fresh_block(window, (size_t)offer.size);
    notice_memory(entry, OP_MEMORY_EXPOSED, window, offer.base, offer.size);
    take_part(entry, parent, &creation, &(struct mpi_part){.extra = &offer, .made = window->comm});
    if (!entry->error && window->memory->shared_block)
        notice_memory(entry, OP_MEMORY_SHARED, window, window->memory->shared_block,
                      total_size(window->memory));
    if (buffers_must_suit_datatypes() && flavor == MPI_WIN_FLAVOR_CREATE && !entry->error)
        window->freeable = audit_memory_given(entry->call, offer.base, (size_t)offer.size);
    if (epochs_are_audited() && !entry->error)
        window_settle_stores(entry->call, window, false);
    if (allocates && !entry->error)
        give_base(entry, base_result, window);
    *result = entry->error ? MPI_WIN_NULL : window->object.handle;
    if (entry->error)
        object_take_back(window);
    return entry->error;
}

ROUTINE(MPI_Win_create, void *base, MPI_Aint size, MPI_Aint disp_unit, MPI_Info info, MPI_Comm comm,
        MPI_Win *win)
{
    return create(ENTER(), MPI_WIN_FLAVOR_CREATE, (struct offer){NULL, base, size, disp_unit}, info,
                  comm, NULL, win);
}

ROUTINE(MPI_Win_allocate, MPI_Aint size, MPI_Aint disp_unit, MPI_Info info, MPI_Comm comm,
        void *baseptr, MPI_Win *win)
{
    return create(ENTER(), MPI_WIN_FLAVOR_ALLOCATE, (struct offer){NULL, NULL, size, disp_unit},
                  info, comm, baseptr, win);
}

ROUTINE(MPI_Win_allocate_shared, MPI_Aint size, MPI_Aint disp_unit, MPI_Info info, MPI_Comm comm,
        void *baseptr, MPI_Win *win)
{
    return create(ENTER(), MPI_WIN_FLAVOR_SHARED, (struct offer){NULL, NULL, size, disp_unit}, info,
                  comm, baseptr, win);
}

ROUTINE(MPI_Win_create_dynamic, MPI_Info info, MPI_Comm comm, MPI_Win *win)
{
    return create(ENTER(), MPI_WIN_FLAVOR_DYNAMIC, (struct offer){NULL, MPI_BOTTOM, 0, 1}, info,
                  comm, NULL, win);
}

struct window *window_of(struct entry *entry, MPI_Win handle)
{
    struct window *window = object_of(entry, OBJECT_WINDOW, handle);
    entry->comm = window ? window->comm : entry->pe->world;
    return window;
}

struct comm *window_comm_of(struct entry *entry, MPI_Win handle)
{
    window_of(entry, handle);
    return entry->comm;
}

ROUTINE(MPI_Win_free, MPI_Win *win)
{
    static const struct mpi_collective freeing = {{.name = "freeing of a window"},
                                                  .flow = FLOW_ALL_TO_ALL};
    struct entry *entry = ENTER();
    struct window *window = require_pointer(entry, win, "window") ? window_of(entry, *win) : NULL;
    if (!window)
        return entry->error;
    if (window_is_locked(window, MPI_ANY_SOURCE) || window->started.is_open ||
        window->posted.is_open)
        return reject(entry, MPI_ERR_RMA_SYNC, "an epoch is still open on the window");
    window_leave_fence(entry, window);
    audit_memory_kept(entry->call, window->object.made_by, window->freeable);
    /* A delete callback may free the window's memory, so the others must be done with it. */
    complete_and_meet(entry, window->comm, &freeing);
    attributes_delete_all(entry, *win);
    observe_notice((struct op){OP_QUEUE_END, .call = entry->call, .queue = &window->comm->queue});
    object_take_back(window);
    *win = MPI_WIN_NULL;
    return entry->error;
}

void *window_builtin(struct window *window, int key)
{
    switch (key) {
    case MPI_WIN_BASE:
        return own_target(window)->base;
    case MPI_WIN_SIZE:
        return &own_target(window)->size;
    case MPI_WIN_DISP_UNIT:
        return &own_target(window)->unit_attribute;
    case MPI_WIN_CREATE_FLAVOR:
        return &window->flavor;
    default:
        return &window->model;
    }
}

/* NULL on an error. */
static struct window *window_of_flavor(struct entry *entry, MPI_Win handle, int flavor,
                                       const char *maker)
{
    struct window *window = window_of(entry, handle);
    if (window && window->flavor != flavor)
        reject(entry, MPI_ERR_RMA_FLAVOR, "the window is not from %s", maker);
    return entry->error ? NULL : window;
}

ROUTINE(MPI_Win_shared_query, MPI_Win win, int rank, MPI_Aint *size, MPI_Aint *disp_unit,
        void *baseptr)
{
    struct entry *entry = ENTER();
    const struct window *window = window_of(entry, win);
    if (window && window->flavor == MPI_WIN_FLAVOR_DYNAMIC)
        return reject(entry, MPI_ERR_RMA_FLAVOR, "the window is a dynamic one");
    if (!window || (rank != MPI_PROC_NULL && !require_rank(entry, window->comm, "target", rank)) ||
        !require_pointer(entry, baseptr, "base"))
        return entry->error;
    const struct window_target *target = &window->memory->targets[rank == MPI_PROC_NULL ? 0 : rank];
    for (int next = 1; rank == MPI_PROC_NULL && !target->size && next < window->comm->size; next++)
        target++;
    if (target->displacement_unit > INT_MAX && !is_large_form(this_call))
        return reject(entry, MPI_ERR_VALUE_TOO_LARGE,
                      "the displacement unit needs MPI_Win_shared_query_c");
    /* Few clusters could give access to another rank's part of any other window. */
    bool is_accessible = window->flavor == MPI_WIN_FLAVOR_SHARED || target == own_target(window);
    memcpy(baseptr, &(char *){is_accessible ? target->base : NULL}, sizeof target->base);
    give_address(entry, size, is_accessible ? target->size : 0);
    return give_address(entry, disp_unit, target->displacement_unit);
}

ROUTINE(MPI_Win_attach, MPI_Win win, void *base, MPI_Aint size)
{
    struct entry *entry = ENTER();
    const struct window *window =
        window_of_flavor(entry, win, MPI_WIN_FLAVOR_DYNAMIC, "MPI_Win_create_dynamic");
    if (!window || size < 0)
        return reject(entry, MPI_ERR_SIZE, "the size is negative (%td)", size);
    check_bytes(entry, "memory", base, (size_t)size);
    struct window_target *target = own_target(window);
    notice_memory(entry, OP_MEMORY_EXPOSED, window, base, size);
    pthread_mutex_lock(&target->mutex);
    attachments_add(&target->attachments, (uintptr_t)base, (size_t)size, entry->call);
    pthread_mutex_unlock(&target->mutex);
    return MPI_SUCCESS;
}

ROUTINE(MPI_Win_detach, MPI_Win win, const void *base)
{
    struct entry *entry = ENTER();
    const struct window *window =
        window_of_flavor(entry, win, MPI_WIN_FLAVOR_DYNAMIC, "MPI_Win_create_dynamic");
    if (!window)
        return entry->error;
    struct window_target *target = own_target(window);
    pthread_mutex_lock(&target->mutex);
    bool was_attached = attachments_remove(&target->attachments, (uintptr_t)base);
    pthread_mutex_unlock(&target->mutex);
    if (!was_attached)
        return reject(entry, MPI_ERR_BASE, "no memory is attached at %p", base);
    return MPI_SUCCESS;
}

ROUTINE(MPI_Win_get_group, MPI_Win win, MPI_Group *group)
{
    struct entry *entry = ENTER();
    return give_group_of(entry, group, window_comm_of(entry, win));
}

ROUTINE(MPI_Win_set_name, MPI_Win win, const char *name)
{
    struct entry *entry = ENTER();
    return take_name(entry, window_comm_of(entry, win)->name, name);
}

ROUTINE(MPI_Win_get_name, MPI_Win win, char *name, int *resultlen)
{
    struct entry *entry = ENTER();
    return give_text(entry, name, resultlen, MPI_MAX_OBJECT_NAME,
                     win == MPI_WIN_NULL ? "MPI_WIN_NULL" : window_comm_of(entry, win)->name);
}

ROUTINE(MPI_Win_set_info, MPI_Win win, MPI_Info info)
{
    struct entry *entry = ENTER();
    return comm_take_hints(entry, window_comm_of(entry, win), info);
}

ROUTINE(MPI_Win_get_info, MPI_Win win, MPI_Info *info)
{
    static const struct hint defaults[] = {
        {"no_locks", "false"},
        {"accumulate_ordering", "rar,raw,war,waw"},
        {"accumulate_ops", "same_op_no_op"},
        {"mpi_accumulate_granularity", "0"},
        {"same_size", "false"},
        {"same_disp_unit", "false"},
        {"alloc_shared_noncontig", "false"},
        {"mpi_memory_alloc_kinds", MEMORY_KINDS},
        {NULL, NULL},
    };
    struct entry *entry = ENTER();
    return give_hints(entry, info, defaults, window_comm_of(entry, win)->hints);
}
