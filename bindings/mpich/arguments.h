/* What the generated forms (tools/routines/mpich_forms.py) call for statuses, arrays and results
 * that hold constants. */
#pragma once

#include "bindings/fortran/binding.h"
#include "bindings/mpich/handles.h"
#include "mpi/requests/status.h"

#include <sys/param.h>

/* No routine gives this, so it shows that the routine gave nothing. */
enum { UNWRITTEN = INT_MIN };

/* Arrays up to this long are translated on the stack. */
enum { SHORT_ARRAY = 64 };

static ALWAYS_INLINE bool is_mpich_status(const struct mpich_status *status)
{
    return (uintptr_t)status > MPICH_STATUS_IGNORE;
}

/* These two return the room, or MPI_STATUS_IGNORE. Neither reads the error, which most routines
 * leave uninitialized. */
MPI_Status *status_from_mpich(const struct mpich_status *given, MPI_Status *room);

static ALWAYS_INLINE MPI_Status *status_for_mpich(const struct mpich_status *given,
                                                  MPI_Status *room)
{
    room->MPI_SOURCE = room->MPI_ERROR = UNWRITTEN;
    return is_mpich_status(given) ? room : MPI_STATUS_IGNORE;
}

/* This and the next leave alone what the routine has not written. */
static ALWAYS_INLINE void status_to_mpich(struct mpich_status *given, const MPI_Status *status)
{
    if (UNLIKELY(status->MPI_ERROR != UNWRITTEN))
        given->error = error_to_mpich(status->MPI_ERROR);
    if (UNLIKELY(status->MPI_SOURCE == UNWRITTEN))
        return;
    size_t size = status_size(status);
    given->source = rank_to_mpich(status->MPI_SOURCE);
    given->tag = tag_to_mpich(status->MPI_TAG);
    given->size_low = (unsigned)size;
    given->size_high_and_is_cancelled =
        (unsigned)(size >> 32) << 1 | (unsigned)status->MPI_internal[STATUS_IS_CANCELLED];
}

void statuses_to_mpich(struct mpich_status *given, const MPI_Status *statuses, int length);

/* MPI_Status_c2f and its like */
int copy_mpich_status(struct call call, const void *from, void *to);

/* A length that is made of others. It is 0 where the routine will fail. */
int sum_of(const int *lengths, int count);

/* Each gives our array, in room for SHORT_ARRAY elements if it fits there, or NULL for NULL. */
MPI_Status *statuses_for_mpich(struct binding *binding, const struct mpich_status *given,
                               int length, MPI_Status *room);
void *requests_from_mpich(struct binding *binding, const int *given, MPI_Count length, void **room);
void *datatypes_from_mpich(struct binding *binding, const int *given, MPI_Count length,
                           void **room);
void *infos_from_mpich(struct binding *binding, const int *given, MPI_Count length, void **room);
void *datatypes_for_mpich(struct binding *binding, const int *given, MPI_Count length, void **room);
int *constants_from_mpich(struct binding *binding, enum constant_set set, const int *given,
                          int length, int *room);

void requests_to_mpich(int *given, void *const *requests, MPI_Count length);
void datatypes_to_mpich(int *given, void *const *datatypes, MPI_Count length);

/* These translate a result where it is. */
void constants_to_mpich(enum constant_set set, int *values, int length);
void attribute_to_mpich(int key, void *result);
void detached_to_mpich(void *result);
void contents_to_mpich(MPI_Datatype datatype, int *integers);
