! Built with -fdefault-real-8. An optimizer may make one call of the two in `share`.
program merged
    implicit none
    include 'mpif.h'
    real(4) :: narrow(2) = 1
    real :: wide(2) = 1
    integer :: kind, error

    call MPI_Init(error)
    do kind = 4, 8 + command_argument_count(), 4
        call share(kind, narrow, wide, error)
    end do
    if (command_argument_count() > 0) call MPI_Bcast(wide, 1, MPI_REAL, 0, MPI_COMM_WORLD, error)
    call MPI_Finalize(error)
end program

subroutine share(kind, narrow, wide, error)
    implicit none
    include 'mpif.h'
    real(4) :: narrow(*)
    real :: wide(*)
    integer :: kind, error

    if (kind /= 4) then
        call MPI_Bcast(wide, 1, MPI_REAL8, 0, MPI_COMM_WORLD, error)
    else
        call MPI_Bcast(narrow, 1, MPI_REAL, 0, MPI_COMM_WORLD, error)
    end if
end subroutine
