#include "bindings/mpich/extensions.h"

#include "bindings/mpich/handles.h"
#include "core/findings/finding.h"
#include "mpi/communicators/comm.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

int reject_extension(struct call call, int first_argument)
{
    struct entry *entry = &(struct entry){.call = call, .pe = mpi_state(call)};
    static const char on_comm[] = "MPIX_Comm_";
    if (entry->pe->users && strncmp(call.routine, on_comm, strlen(on_comm)) == 0)
        comm_of(entry, comm_from_mpich(first_argument));
    return error_to_mpich(reject(entry, MPI_ERR_UNSUPPORTED_OPERATION,
                                 "this is an extension of MPICH's, which shmemu does not have"));
}

/* MPI_COMM_DUP_FN and its like */
EXPORT int shmemu_mpich_MPIR_Dup_fn(int holder, int key, void *state, void *value, void **copy,
                                    int *flag)
{
    (void)holder, (void)key, (void)state;
    *copy = value;
    *flag = true;
    return MPI_SUCCESS;
}

static int has_no_gpu(void)
{
    return false;
}

#define SAME_AS(function, name) EXPORT __attribute__((alias(#function))) __typeof__(function) name

/* MPICH's own C++ library runs over this interface. It would go on after an error here, and the
 * callback would then get C's arguments. */
static void refuse_cxx_callback(void)
{
    fail(CALL_OF("MPICH's C++ library"), FINDING_MPI_ERROR,
         "create the operation, keyval or error handler with MPI's C routine",
         "the program has a callback in MPI's C++ bindings, which MPI 3.0 removed");
}

SAME_AS(refuse_cxx_callback, shmemu_mpich_MPII_Errhandler_set_cxx);
SAME_AS(refuse_cxx_callback, shmemu_mpich_MPII_Keyval_set_proxy);
SAME_AS(refuse_cxx_callback, shmemu_mpich_MPII_Op_set_cxx);

/* MPICH's own Fortran library needs these. One that is opened by its path must load before it can
 * give way to the stand-in, so only one that is linked statically calls them. */
static void refuse_fortran_internal(void)
{
    fail(CALL_OF("MPICH's Fortran library"), FINDING_MPI_ERROR,
         "link the program with the shared library, as mpifort.mpich does",
         "MPICH's Fortran library is linked statically, and this call needs MPICH's internals");
}

SAME_AS(refuse_fortran_internal, shmemu_mpich_MPII_Comm_get_attr);
SAME_AS(refuse_fortran_internal, shmemu_mpich_MPII_Comm_set_attr);
SAME_AS(refuse_fortran_internal, shmemu_mpich_MPII_Grequest_set_lang_f77);
SAME_AS(refuse_fortran_internal, shmemu_mpich_MPII_Type_get_attr);
SAME_AS(refuse_fortran_internal, shmemu_mpich_MPII_Type_set_attr);
SAME_AS(refuse_fortran_internal, shmemu_mpich_MPII_Win_get_attr);
SAME_AS(refuse_fortran_internal, shmemu_mpich_MPII_Win_set_attr);

SAME_AS(has_no_gpu, shmemu_mpich_MPIX_Query_cuda_support);
SAME_AS(has_no_gpu, shmemu_mpich_MPIX_Query_hip_support);
SAME_AS(has_no_gpu, shmemu_mpich_MPIX_Query_ze_support);

EXPORT int shmemu_mpich_MPIX_GPU_query_support(int gpu_type, int *is_supported)
{
    (void)gpu_type;
    *is_supported = false;
    return MPI_SUCCESS;
}
