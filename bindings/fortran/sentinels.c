#include "bindings/fortran/sentinels.h"

#include "core/job/job.h"
#include "process/image/copies.h"
#include "process/image/executables.h"

/* The common block. The loader binds the name to the program's own, if it has one. */
__attribute__((visibility("default"), aligned(64))) struct sentinels shmemu_sentinels_;

_Thread_local const struct sentinels *known_sentinels;

const struct sentinels *find_sentinels(void)
{
    if (!this_thread)
        return &shmemu_sentinels_;
    const void *original =
        this_pe->executable ? executable_define(own_executable(), NULL, "shmemu_sentinels_", NULL)
                            : &shmemu_sentinels_;
    return known_sentinels = copy_of(original, this_pe->number);
}

void *sentinel_in_c(const void *sentinel)
{
    const struct sentinels *own = own_sentinels();
    if (sentinel == &own->in_place)
        return MPI_IN_PLACE;
    if (sentinel == &own->buffer_automatic)
        return MPI_BUFFER_AUTOMATIC;
    if (sentinel == &own->unweighted)
        return MPI_UNWEIGHTED;
    return sentinel == &own->weights_empty ? MPI_WEIGHTS_EMPTY : NULL;
}

MPI_Status *shmemu_fortran_status_ignore(int is_array)
{
    const struct sentinels *own = own_sentinels();
    return (MPI_Status *)(is_array ? &own->statuses_ignore : &own->status_ignore);
}
