/* What the generated Fortran forms (tools/routines/fortran_forms.py) call to turn gfortran's
 * arguments into C's. A status, a logical and an array of numbers need no turning: they are laid
 * out alike. mpi_f08's handles are types that hold one integer, so they arrive as those of mpif.h
 * do. */
#pragma once

#include "bindings/fortran/sentinels.h"
#include "mpi/handle_numbers.h"
#include "mpi/routine.h"

/* One call from Fortran, and what was made for it. */
struct binding {
    struct call call;
    struct temporary *temporaries;
    struct staged *staged;
    int error; /* in an argument; the routine is then not called */
};

/* Memory that lasts for the call. Its content follows it. */
struct temporary {
    struct temporary *next;
    void (*finish)(struct temporary *temporary); /* may be NULL */
    void *fortran;                               /* the argument that it stands for */
    size_t length;
};

void *temporary_new(struct binding *binding, struct temporary model, size_t bytes);

/* Gives back the results. The request is the one that the routine has made, or NULL. */
void binding_finish(struct binding *binding, int error, MPI_Request request);

/* `before` is what the routine was given, or NULL if the handle is only a result. */
static inline void store_handle(MPI_Fint *number, const void *handle, const void *before)
{
    if (handle != before)
        *number = number_of(handle);
}

enum access { IS_READ = 1, IS_WRITTEN = 2 };

void *handles_from_fortran(struct binding *binding, const MPI_Fint *numbers, MPI_Count length,
                           enum access access);

/* In a rooted collective, whether the caller uses the root's buffer, or else the other one. */
bool uses_buffer(MPI_Comm comm, int root, bool is_roots);

/* The lengths that a communicator gives to arrays. Each is 0 where the routine will fail. */
int length_peers(MPI_Comm comm);
int length_indegree(MPI_Comm comm);
int length_outdegree(MPI_Comm comm);

enum blanks { TRIM_END, TRIM_BOTH };

const char *string_from_fortran(struct binding *binding, const char *text, size_t length,
                                enum blanks blanks);
/* Room for so many characters, or for the length if that is more. */
char *string_for_fortran(struct binding *binding, char *text, size_t length, int room);

static inline void count_from_one(int *indices, int count)
{
    for (int place = 0; place < count; place++)
        indices[place] += indices[place] != MPI_UNDEFINED;
}

/* The addresses of MPI-1 are default integers. */
MPI_Aint *addresses_from_ints(struct binding *binding, const int *ints, int count);
