#include "mpi/requests/status.h"

#include "mpi/datatypes/signature.h"

static bool require_status(struct entry *entry, const void *status)
{
    if (!status)
        reject(entry, MPI_ERR_ARG, "the status is MPI_STATUS_IGNORE");
    return !entry->error;
}

ROUTINE(MPI_Get_count, const MPI_Status *status, MPI_Datatype datatype, MPI_Count *count)
{
    struct entry *entry = ENTER();
    size_t unit = datatype_of(entry, datatype)->size;
    if (!require_status(entry, status))
        return entry->error;
    size_t size = status_size(status);
    if (!unit)
        return give_count(entry, count, size ? MPI_UNDEFINED : 0);
    return give_count(entry, count, size % unit ? MPI_UNDEFINED : (MPI_Count)(size / unit));
}

static MPI_Count count_elements(struct entry *entry, const MPI_Status *status,
                                MPI_Datatype datatype)
{
    const struct datatype *type = datatype_of(entry, datatype);
    MPI_Count count = require_status(entry, status) ? elements_in(type, status_size(status)) : 0;
    return count < 0 ? MPI_UNDEFINED : count;
}

ROUTINE(MPI_Get_elements, const MPI_Status *status, MPI_Datatype datatype, MPI_Count *count)
{
    struct entry *entry = ENTER();
    return give_count(entry, count, count_elements(entry, status, datatype));
}

ROUTINE(MPI_Get_elements_x, const MPI_Status *status, MPI_Datatype datatype, MPI_Count *count)
{
    struct entry *entry = ENTER();
    return give_count(entry, count, count_elements(entry, status, datatype));
}

ROUTINE(MPI_Test_cancelled, const MPI_Status *status, int *flag)
{
    struct entry *entry = ENTER();
    bool is_cancelled = require_status(entry, status) && status->MPI_internal[STATUS_IS_CANCELLED];
    return give_int(entry, flag, is_cancelled);
}

static int set_elements(struct entry *entry, MPI_Status *status, MPI_Datatype datatype,
                        MPI_Count count)
{
    const struct datatype *type = datatype_of(entry, datatype);
    if (require_count(entry, count) && require_status(entry, status))
        status_set_size(status, bytes_in(type, (size_t)count));
    return entry->error;
}

ROUTINE(MPI_Status_set_elements, MPI_Status *status, MPI_Datatype datatype, MPI_Count count)
{
    return set_elements(ENTER(), status, datatype, count);
}

ROUTINE(MPI_Status_set_elements_x, MPI_Status *status, MPI_Datatype datatype, MPI_Count count)
{
    return set_elements(ENTER(), status, datatype, count);
}

ROUTINE(MPI_Status_set_cancelled, MPI_Status *status, int flag)
{
    struct entry *entry = ENTER();
    if (require_status(entry, status))
        status->MPI_internal[STATUS_IS_CANCELLED] = flag != 0;
    return entry->error;
}

/* The accessors of the three public fields come from MPI 4.1. */
#define FIELD_ACCESSORS(field, getter, setter)                                 \
    ROUTINE(getter, const MPI_Status *status, int *value)                      \
    {                                                                          \
        return get_field(ENTER(), status, offsetof(MPI_Status, field), value); \
    }                                                                          \
    ROUTINE(setter, MPI_Status *status, int value)                             \
    {                                                                          \
        return set_field(ENTER(), status, offsetof(MPI_Status, field), value); \
    }

static int get_field(struct entry *entry, const MPI_Status *status, size_t offset, int *value)
{
    if (require_status(entry, status) && require_pointer(entry, value, "result"))
        memcpy(value, (const char *)status + offset, sizeof *value);
    return entry->error;
}

static int set_field(struct entry *entry, MPI_Status *status, size_t offset, int value)
{
    if (require_status(entry, status))
        memcpy((char *)status + offset, &value, sizeof value);
    return entry->error;
}

FIELD_ACCESSORS(MPI_SOURCE, MPI_Status_get_source, MPI_Status_set_source)
FIELD_ACCESSORS(MPI_TAG, MPI_Status_get_tag, MPI_Status_set_tag)
FIELD_ACCESSORS(MPI_ERROR, MPI_Status_get_error, MPI_Status_set_error)

static int copy_status(struct entry *entry, void *to, const void *from)
{
    if (require_status(entry, to) && require_status(entry, from))
        memcpy(to, from, sizeof(MPI_Status));
    return entry->error;
}

ROUTINE(MPI_Status_c2f, const MPI_Status *c_status, MPI_Fint *f_status)
{
    return copy_status(ENTER(), f_status, c_status);
}

ROUTINE(MPI_Status_f2c, const MPI_Fint *f_status, MPI_Status *c_status)
{
    return copy_status(ENTER(), c_status, f_status);
}

ROUTINE(MPI_Status_c2f08, const MPI_Status *c_status, MPI_F08_status *f08_status)
{
    return copy_status(ENTER(), f08_status, c_status);
}

ROUTINE(MPI_Status_f082c, const MPI_F08_status *f08_status, MPI_Status *c_status)
{
    return copy_status(ENTER(), c_status, f08_status);
}

ROUTINE(MPI_Status_f2f08, const MPI_Fint *f_status, MPI_F08_status *f08_status)
{
    return copy_status(ENTER(), f08_status, f_status);
}

ROUTINE(MPI_Status_f082f, const MPI_F08_status *f08_status, MPI_Fint *f_status)
{
    return copy_status(ENTER(), f_status, f08_status);
}
