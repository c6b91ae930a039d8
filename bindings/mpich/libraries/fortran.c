/* Stands in for MPICH's Fortran library. Its routines are in libshmemu_mpich. The loader binds each
 * variable to the program's own, if it has one. */
#include "bindings/mpich/interface.h"
#include "bindings/mpich/values.h"

#include <stddef.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC visibility push(default)

/* The common blocks of mpif.h */
struct {
    int bottom, in_place;
    struct mpich_status status_ignore;
} mpipriv1_;
struct {
    struct mpich_status statuses_ignore;
    int errcodes_ignore;
} mpipriv2_;
char mpiprivc_[2];
int mpifcmb5_, mpifcmb9_, mpifcmba_;

#define LINK_CONSTANT(name) __mpi_f08_link_constants_MOD_mpi_##name
#define CALLBACK(name) __mpi_f08_callbacks_MOD_mpi_##name

char LINK_CONSTANT(argv_null), LINK_CONSTANT(argvs_null);
int LINK_CONSTANT(buffer_automatic), LINK_CONSTANT(errcodes_ignore), LINK_CONSTANT(unweighted),
    LINK_CONSTANT(weights_empty);

void CALLBACK(conversion_fn_null)(void)
{
}

void CALLBACK(conversion_fn_null_c)(void)
{
}

/* gfortran's table for a type, which a program needs to use it as a class(*) value. The types have
 * only integers, so a copy is one of their bytes. */
struct vtable {
    int hash;
    size_t size;
    const void *extends, *initial;
    void (*copy)(const void *from, void *to), (*finalize)(void), (*deallocate)(void);
};

static void copy_handle(const void *from, void *to)
{
    *(int *)to = *(const int *)from;
}

static void copy_status(const void *from, void *to)
{
    *(struct mpich_status *)to = *(const struct mpich_status *)from;
}

static const struct mpich_status zeros;

#define VTABLE_IN(module, name, type, copier)         \
    __##module##_MOD___vtab_##module##_Mpi_##name = { \
        .size = sizeof(type), .initial = &zeros, .copy = copier}
#define VTABLE(...) \
    struct vtable VTABLE_IN(mpi_f08_types, __VA_ARGS__), VTABLE_IN(mpi_constants, __VA_ARGS__)

VTABLE(comm, int, copy_handle);
VTABLE(datatype, int, copy_handle);
VTABLE(errhandler, int, copy_handle);
VTABLE(file, int, copy_handle);
VTABLE(group, int, copy_handle);
VTABLE(info, int, copy_handle);
VTABLE(message, int, copy_handle);
VTABLE(op, int, copy_handle);
VTABLE(request, int, copy_handle);
VTABLE(session, int, copy_handle);
VTABLE(win, int, copy_handle);
VTABLE(status, struct mpich_status, copy_status);

/* The C library's */
extern void *MPI_F_STATUS_IGNORE, *MPI_F_STATUSES_IGNORE;
extern struct mpich_status MPIR_F08_MPI_STATUS_IGNORE_OBJ, MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
extern int MPIR_F08_MPI_BOTTOM, MPIR_F08_MPI_IN_PLACE;

#pragma GCC visibility pop

static const struct mpich_sentinels sentinels[2] = {
    {.bottom = &mpipriv1_.bottom,
     .in_place = &mpipriv1_.in_place,
     .buffer_automatic = &mpifcmba_,
     .status_ignore = &mpipriv1_.status_ignore,
     .statuses_ignore = &mpipriv2_.statuses_ignore,
     .errcodes_ignore = &mpipriv2_.errcodes_ignore,
     .unweighted = &mpifcmb5_,
     .weights_empty = &mpifcmb9_},
    {.bottom = &MPIR_F08_MPI_BOTTOM,
     .in_place = &MPIR_F08_MPI_IN_PLACE,
     .buffer_automatic = &LINK_CONSTANT(buffer_automatic),
     .status_ignore = &MPIR_F08_MPI_STATUS_IGNORE_OBJ,
     .statuses_ignore = &MPIR_F08_MPI_STATUSES_IGNORE_OBJ,
     .errcodes_ignore = &LINK_CONSTANT(errcodes_ignore),
     .unweighted = &LINK_CONSTANT(unweighted),
     .weights_empty = &LINK_CONSTANT(weights_empty),
     .conversion_fn_null = CALLBACK(conversion_fn_null),
     .conversion_fn_null_c = CALLBACK(conversion_fn_null_c)},
};

static __attribute__((constructor)) void adopt(void)
{
    MPI_F_STATUS_IGNORE = &mpipriv1_.status_ignore;
    MPI_F_STATUSES_IGNORE = &mpipriv2_.statuses_ignore;
    shmemu_mpich_adopt_fortran(sentinels);
}
