! What the mpi and mpi_f08 modules have in common. The included files are generated.
module shmemu_mpi_shared
    implicit none
#include "shared_constants.inc"

    type, bind(c) :: MPI_Status
        integer :: MPI_SOURCE, MPI_TAG, MPI_ERROR
        integer :: MPI_internal(5)
    end type

#include "handle_types.inc"

    interface
        subroutine MPI_Sizeof(x, size, ierror)
            type(*), dimension(..), intent(in) :: x
            integer, intent(out) :: size
            integer, optional, intent(out) :: ierror
        end subroutine

        subroutine MPI_F_sync_reg(buf)
            type(*), dimension(..), asynchronous, target :: buf
        end subroutine

        subroutine MPI_Status_f2f08(f_status, f08_status, ierror)
            import
            integer, intent(in) :: f_status(MPI_STATUS_SIZE)
            type(MPI_Status), intent(out) :: f08_status
            integer, optional, intent(out) :: ierror
        end subroutine

        subroutine MPI_Status_f082f(f08_status, f_status, ierror)
            import
            type(MPI_Status), intent(in) :: f08_status
            integer, intent(out) :: f_status(MPI_STATUS_SIZE)
            integer, optional, intent(out) :: ierror
        end subroutine
    end interface

    procedure(MPI_Sizeof) :: PMPI_Sizeof
    procedure(MPI_F_sync_reg) :: PMPI_F_sync_reg
    procedure(MPI_Status_f2f08) :: PMPI_Status_f2f08
    procedure(MPI_Status_f082f) :: PMPI_Status_f082f
end module
