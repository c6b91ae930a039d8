#include "bindings/mpich/handles.h"

#include "core/job/ending.h"

#define IN_SLOT(own, theirs) [MPICH_SLOT(theirs)] = PREDEFINED_HANDLE(own, theirs)

const struct predefined_handle mpich_datatypes[256] = {MPICH_DATATYPE_HANDLES(IN_SLOT)};
const struct predefined_handle mpich_ops[256] = {MPICH_OP_HANDLES(IN_SLOT)};

/* Requests come first, as each completion gives MPI_REQUEST_NULL. */
#define ALL_HANDLES(X)          \
    MPICH_REQUEST_HANDLES(X)    \
    MPICH_MESSAGE_HANDLES(X)    \
    MPICH_COMM_HANDLES(X)       \
    MPICH_DATATYPE_HANDLES(X)   \
    MPICH_OP_HANDLES(X)         \
    MPICH_GROUP_HANDLES(X)      \
    MPICH_INFO_HANDLES(X)       \
    MPICH_ERRHANDLER_HANDLES(X) \
    MPICH_WIN_HANDLES(X)        \
    MPICH_FILE_HANDLES(X)       \
    MPICH_SESSION_HANDLES(X)

int predefined_to_mpich(const void *handle)
{
    static const struct predefined_handle all[] = {ALL_HANDLES(PREDEFINED_HANDLE)};
    for (const struct predefined_handle *each = all; each < all + COUNT_OF(all); each++)
        if (each->own == (uintptr_t)handle)
            return (int)each->number;
    return 0;
}

void refuse_more_handles(void)
{
    job_refuse("more than %d handles of one kind are in use; free those that are not needed",
               MPICH_OBJECT_BIT);
}
