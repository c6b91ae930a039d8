! As plugin.c. A library has its own copy of the common blocks that hold the sentinels.
integer(c_int) function work() bind(c)
    use iso_c_binding
    use mpi
    implicit none
    integer :: sum, ierror
    call MPI_Init(ierror)
    sum = 1
    call MPI_Allreduce(MPI_IN_PLACE, sum, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierror)
    call double_in_f08(sum)
    print '(i0)', sum
    call MPI_Finalize(work)
end function

subroutine double_in_f08(sum)
    use mpi_f08
    implicit none
    integer :: sum
    call MPI_Allreduce(MPI_IN_PLACE, sum, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
end subroutine
