/* The C half of mixed.f90. */
#include <mpi.h>

void look_from_c(const MPI_Fint *number, const int *key, MPI_F08_status *status,
                 const MPI_F08_status *ignored);

void look_from_c(const MPI_Fint *number, const int *key, MPI_F08_status *status,
                 const MPI_F08_status *ignored)
{
    MPI_Comm comm = MPI_Comm_f2c(*number);
    MPI_Aint *value;
    int flag;
    MPI_Comm_get_attr(comm, *key, &value, &flag);
    if (!flag || *value != (1L << 40) + 5 || ignored != MPI_F08_STATUS_IGNORE)
        MPI_Abort(comm, 1);
    MPI_Comm_set_attr(comm, *key, (void *)77);
    MPI_Status_c2f08(&(MPI_Status){.MPI_TAG = 6}, status);
}
