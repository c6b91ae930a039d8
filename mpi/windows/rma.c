#include "mpi/windows/rma.h"

#include "core/waiting/wait.h"

enum { PIECE_BYTES = 4096 };

void rma_note_fetch(const struct rma *access)
{
    uint64_t word = 0;
    size_t size = data_size(&access->remote);
    if (size <= sizeof word && is_oversubscribed()) {
        data_pack(&word, &access->result, 0, size);
        poll_fetched(access->remote.buffer, word);
    }
}

/* The mutex may be held for good, by this thread or by another that has crashed. */
static void list_attachment_at(const struct rma *access, const void *address, struct blame *blame)
{
    struct window_target *target = access->target;
    bool is_locked = pthread_mutex_trylock(&target->mutex) == 0;
    const struct call *call = attachments_cover(&target->attachments, (uintptr_t)address);
    if (call)
        blame_consider(blame, (struct passed_buffer){access->peer, *call, "memory", address, 1});
    if (is_locked)
        pthread_mutex_unlock(&target->mutex);
}

void rma_list_target(const void *context, struct blame *blame)
{
    const struct rma *access = context;
    if (access->window->flavor == MPI_WIN_FLAVOR_DYNAMIC) {
        list_attachment_at(access, blame_address(blame), blame);
        list_attachment_at(access, data_start(&access->remote), blame);
    } else {
        blame_data(blame, access->peer, access->target->created_by, "memory", &access->remote);
    }
}

void rma_put(const struct rma *access)
{
    data_copy(&access->remote, &access->origin, 0, data_size(&access->origin));
}

void rma_get(const struct rma *access)
{
    data_copy(&access->result, &access->remote, 0, data_size(&access->remote));
}

/* Brings the next of the data into an array of its predefined type, or back. */
static void load_units(const struct data *units, struct type_cursor *from)
{
    char packed[PIECE_BYTES];
    data_pack_next(packed, from, data_size(units));
    data_unpack(units, packed, 0, data_size(units));
}

static void store_units(struct type_cursor *to, const struct data *units)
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

static void combine(const struct rma *access)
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
    struct type_cursor origin, loaded, stored;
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

void rma_accumulate(const struct rma *access)
{
    size_t size = data_size(&access->remote);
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
}
