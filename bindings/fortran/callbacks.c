#include "bindings/fortran/callbacks.h"

#include "core/memory.h"
#include "mpi/handle_numbers.h"

#include <stdlib.h>

/* A program may call the predefined procedures, as well as pass them. */
#define PROCEDURE(name, function) \
    __attribute__((visibility("default"), weak, alias(#function))) __typeof__(function) name

static void copy_nothing(const MPI_Fint *holder, const int *key, const void *state,
                         const void *value, void *copy, int *flag, int *error)
{
    (void)holder, (void)key, (void)state, (void)value, (void)copy;
    *flag = false;
    *error = MPI_SUCCESS;
}

static void duplicate(const MPI_Fint *holder, const int *key, const void *state,
                      const MPI_Aint *value, MPI_Aint *copy, int *flag, int *error)
{
    (void)holder, (void)key, (void)state;
    *copy = *value;
    *flag = true;
    *error = MPI_SUCCESS;
}

static void duplicate_int(const MPI_Fint *holder, const int *key, const void *state,
                          const int *value, int *copy, int *flag, int *error)
{
    (void)holder, (void)key, (void)state;
    *copy = *value;
    *flag = true;
    *error = MPI_SUCCESS;
}

static void delete_nothing(const MPI_Fint *holder, const int *key, const void *value,
                           const void *state, int *error)
{
    (void)holder, (void)key, (void)value, (void)state;
    *error = MPI_SUCCESS;
}

static void convert_nothing(void)
{
}

PROCEDURE(mpi_comm_null_copy_fn_, copy_nothing);
PROCEDURE(mpi_type_null_copy_fn_, copy_nothing);
PROCEDURE(mpi_win_null_copy_fn_, copy_nothing);
PROCEDURE(mpi_null_copy_fn_, copy_nothing);
PROCEDURE(mpi_comm_dup_fn_, duplicate);
PROCEDURE(mpi_type_dup_fn_, duplicate);
PROCEDURE(mpi_win_dup_fn_, duplicate);
PROCEDURE(mpi_dup_fn_, duplicate_int);
PROCEDURE(mpi_comm_null_delete_fn_, delete_nothing);
PROCEDURE(mpi_type_null_delete_fn_, delete_nothing);
PROCEDURE(mpi_win_null_delete_fn_, delete_nothing);
PROCEDURE(mpi_null_delete_fn_, delete_nothing);
PROCEDURE(mpi_conversion_fn_null_, convert_nothing);
PROCEDURE(mpi_conversion_fn_null_c_, convert_nothing);

any_function *procedure_in_c(any_function *procedure)
{
    if (procedure == (any_function *)duplicate || procedure == (any_function *)duplicate_int)
        return (any_function *)MPI_COMM_DUP_FN;
    bool does_nothing = procedure == (any_function *)copy_nothing ||
                        procedure == (any_function *)delete_nothing || procedure == convert_nothing;
    return does_nothing ? NULL : procedure;
}

/* The state is the program's own variable, as in MPICH and Open MPI, so a callback may change it.
 */
struct request_callbacks {
    void (*query)(const MPI_Aint *state, MPI_Status *status, int *error);
    void (*release)(const MPI_Aint *state, int *error);
    void (*cancel)(const MPI_Aint *state, const int *is_complete, int *error);
    const MPI_Aint *state;
};

static int query_request(void *state, MPI_Status *status)
{
    const struct request_callbacks *own = state;
    int error = MPI_SUCCESS;
    own->query(own->state, status, &error);
    return error;
}

static int release_request(void *state)
{
    struct request_callbacks *own = state;
    int error = MPI_SUCCESS;
    own->release(own->state, &error);
    free(own);
    return error;
}

static int cancel_request(void *state, int is_complete)
{
    const struct request_callbacks *own = state;
    int error = MPI_SUCCESS;
    own->cancel(own->state, &is_complete, &error);
    return error;
}

int fortran_MPI_Grequest_start(struct call call, any_function *query, any_function *release,
                               any_function *cancel, const MPI_Aint *state, MPI_Request *request)
{
    struct request_callbacks *own = allocate(1, sizeof *own);
    *own =
        (struct request_callbacks){(__typeof__(own->query))query, (__typeof__(own->release))release,
                                   (__typeof__(own->cancel))cancel, state};
    return shmemu_MPI_Grequest_start(call, query_request, release_request, cancel_request, own,
                                     request);
}

/* The form that takes an int reads the low half of the count. */
typedef void conversion(void *buffer, const MPI_Fint *datatype, const MPI_Count *count,
                        void *file_buffer, const MPI_Offset *position, const MPI_Aint *state,
                        int *error);

/* It is never freed, as a representation cannot be taken back. */
struct datarep_callbacks {
    conversion *read, *write;
    void (*extent)(const MPI_Fint *datatype, MPI_Aint *extent, const MPI_Aint *state, int *error);
    MPI_Aint state;
};

/* Another interface's handle is Fortran's as it is. */
static MPI_Fint fortran_number(MPI_Datatype given_to_c)
{
    return this_pe->foreign_abi ? (MPI_Fint)(intptr_t)given_to_c : number_of(given_to_c);
}

#define CONVERSION(name, direction, count_type)                                               \
    static int name(void *buffer, MPI_Datatype datatype, count_type count, void *file_buffer, \
                    MPI_Offset position, void *state)                                         \
    {                                                                                         \
        const struct datarep_callbacks *own = state;                                          \
        int error = MPI_SUCCESS;                                                              \
        own->direction(buffer, &(MPI_Fint){fortran_number(datatype)}, &(MPI_Count){count},    \
                       file_buffer, &position, &own->state, &error);                          \
        return error;                                                                         \
    }

CONVERSION(convert_read, read, int)
CONVERSION(convert_written, write, int)
CONVERSION(convert_read_c, read, MPI_Count)
CONVERSION(convert_written_c, write, MPI_Count)

static int extent_in_file(MPI_Datatype datatype, MPI_Aint *extent, void *state)
{
    const struct datarep_callbacks *own = state;
    int error = MPI_SUCCESS;
    own->extent(&(MPI_Fint){fortran_number(datatype)}, extent, &own->state, &error);
    return error;
}

static struct datarep_callbacks *keep_callbacks(any_function *read, any_function *write,
                                                any_function *extent, MPI_Aint state)
{
    struct datarep_callbacks *own = allocate(1, sizeof *own);
    *own = (struct datarep_callbacks){(conversion *)read, (conversion *)write,
                                      (__typeof__(own->extent))extent, state};
    return own;
}

int fortran_MPI_Register_datarep(struct call call, const char *name, any_function *read,
                                 any_function *write, any_function *extent, const MPI_Aint *state)
{
    return shmemu_MPI_Register_datarep(call, name, read ? convert_read : NULL,
                                       write ? convert_written : NULL, extent_in_file,
                                       keep_callbacks(read, write, extent, *state));
}

int fortran_MPI_Register_datarep_c(struct call call, const char *name, any_function *read,
                                   any_function *write, any_function *extent, const MPI_Aint *state)
{
    return shmemu_MPI_Register_datarep_c(call, name, read ? convert_read_c : NULL,
                                         write ? convert_written_c : NULL, extent_in_file,
                                         keep_callbacks(read, write, extent, *state));
}
