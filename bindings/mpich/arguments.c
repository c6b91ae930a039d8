#include "bindings/mpich/arguments.h"

#include "mpi/datatypes/datatype.h"

MPI_Status *status_from_mpich(const struct mpich_status *given, MPI_Status *room)
{
    if (!is_mpich_status(given))
        return MPI_STATUS_IGNORE;
    size_t size = (size_t)(given->size_high_and_is_cancelled >> 1) << 32 | given->size_low;
    status_fill(room, rank_from_mpich(given->source), tag_from_mpich(given->tag), size,
                given->size_high_and_is_cancelled & 1);
    room->MPI_ERROR = UNWRITTEN;
    return room;
}

void statuses_to_mpich(struct mpich_status *given, const MPI_Status *statuses, int length)
{
    for (int index = 0; index < length; index++)
        status_to_mpich(&given[index], &statuses[index]);
}

int copy_mpich_status(struct call call, const void *from, void *to)
{
    if (!is_mpich_status(from) || !is_mpich_status(to))
        return error_to_mpich(shmemu_MPI_Status_c2f(call, MPI_STATUS_IGNORE, NULL));
    memcpy(to, from, sizeof(struct mpich_status));
    return MPI_SUCCESS;
}

int sum_of(const int *lengths, int count)
{
    int sum = 0;
    for (int index = 0; lengths && index < count; index++)
        if (lengths[index] < 0 || __builtin_add_overflow(sum, lengths[index], &sum))
            return 0;
    return sum;
}

static void *room_for(struct binding *binding, MPI_Count length, size_t size, void *room)
{
    return length <= SHORT_ARRAY
               ? room
               : temporary_new(binding, (struct temporary){0}, (size_t)length * size);
}

MPI_Status *statuses_for_mpich(struct binding *binding, const struct mpich_status *given,
                               int length, MPI_Status *room)
{
    if (!is_mpich_status(given))
        return MPI_STATUSES_IGNORE;
    MPI_Status *statuses = room_for(binding, length, sizeof *statuses, room);
    for (int index = 0; index < length; index++)
        status_for_mpich(given, &statuses[index]);
    return statuses;
}

static ALWAYS_INLINE void *handles_from_mpich(struct binding *binding, const int *given,
                                              MPI_Count length, void **room,
                                              void *translate(int number))
{
    if (!given)
        return NULL;
    void **handles = room_for(binding, length, sizeof *handles, room);
    for (MPI_Count index = 0; index < length; index++)
        handles[index] = translate(given[index]);
    return handles;
}

void *requests_from_mpich(struct binding *binding, const int *given, MPI_Count length, void **room)
{
    return handles_from_mpich(binding, given, length, room, request_from_mpich);
}

void *datatypes_from_mpich(struct binding *binding, const int *given, MPI_Count length, void **room)
{
    return handles_from_mpich(binding, given, length, room, datatype_from_mpich);
}

void *infos_from_mpich(struct binding *binding, const int *given, MPI_Count length, void **room)
{
    return handles_from_mpich(binding, given, length, room, info_from_mpich);
}

void *datatypes_for_mpich(struct binding *binding, const int *given, MPI_Count length, void **room)
{
    if (!given)
        return NULL;
    void **handles = room_for(binding, length, sizeof *handles, room);
    for (MPI_Count index = 0; index < length; index++)
        handles[index] = NULL;
    return handles;
}

int *constants_from_mpich(struct binding *binding, enum constant_set set, const int *given,
                          int length, int *room)
{
    if (!given)
        return NULL;
    int *values = room_for(binding, length, sizeof *values, room);
    for (int index = 0; index < length; index++)
        values[index] = constant_from_mpich(set, given[index]);
    return values;
}

/* No routine changes a request of an array to anything else. */
void requests_to_mpich(int *given, void *const *requests, MPI_Count length)
{
    for (MPI_Count index = 0; index < length; index++)
        if (requests[index] == MPI_REQUEST_NULL && given[index] != MPICH_REQUEST_NULL)
            given[index] = MPICH_REQUEST_NULL;
}

void datatypes_to_mpich(int *given, void *const *datatypes, MPI_Count length)
{
    for (MPI_Count index = 0; index < length && datatypes[index]; index++)
        given[index] = handle_to_mpich(datatypes[index]);
}

void constants_to_mpich(enum constant_set set, int *values, int length)
{
    for (int index = 0; index < length; index++)
        values[index] = constant_to_mpich(set, values[index]);
}

/* The value points to an int, which must outlast the call. */
void attribute_to_mpich(int key, void *result)
{
    static const int small_numbers[] = {-2, -1, 0, 1, 2, 3, 4}, *const zero = &small_numbers[2];
    const int *value;
    memcpy(&value, result, sizeof value);
    if (key == MPI_HOST || key == MPI_IO) {
        value = zero + rank_to_mpich(*value);
    } else if (key == MPI_WIN_CREATE_FLAVOR || key == MPI_WIN_MODEL) {
        value = zero +
                constant_to_mpich(key == MPI_WIN_MODEL ? CONSTANT_MODEL : CONSTANT_FLAVOR, *value);
    } else if (key == MPI_LASTUSEDCODE) {
        this_pe->mpi->foreign_last_code = error_to_mpich(*value);
        value = (const int *)&this_pe->mpi->foreign_last_code;
    }
    memcpy(result, &value, sizeof value);
}

void detached_to_mpich(void *result)
{
    void *address;
    memcpy(&address, result, sizeof address);
    if (address == MPI_BUFFER_AUTOMATIC)
        memcpy(result, &(intptr_t){MPICH_BUFFER_AUTOMATIC}, sizeof address);
}

/* The order comes last. Before it a distributed array has three ints for each dimension. */
void contents_to_mpich(MPI_Datatype datatype, int *integers)
{
    const struct datatype *type =
        handle_find(&this_pe->mpi->tables[OBJECT_DATATYPE], (uintptr_t)datatype);
    int combiner = type ? type->recipe.combiner : MPI_COMBINER_NAMED;
    if (combiner != MPI_COMBINER_SUBARRAY && combiner != MPI_COMBINER_DARRAY)
        return;
    int *order = &integers[type->recipe.integer_count - 1];
    constants_to_mpich(CONSTANT_ORDER, order, 1);
    if (combiner == MPI_COMBINER_DARRAY)
        constants_to_mpich(CONSTANT_DISTRIBUTION, order - 3 * (ptrdiff_t)integers[2], integers[2]);
}
