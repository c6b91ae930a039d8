! Each failure is seen, bar the last two.
program seen_errors
    use mpi_f08
    implicit none
    type(MPI_File) :: file
    integer :: code, error, class

    call MPI_Init()
    call MPI_File_open(MPI_COMM_SELF, '/dev/full', MPI_MODE_WRONLY, MPI_INFO_NULL, file)
    call MPI_File_write(file, 'a (b', 4, MPI_CHARACTER, &
                        MPI_STATUS_IGNORE, code)
    ! A comment may come between.
    if (code == MPI_SUCCESS) error stop
    call MPI_File_write(file, 1, 1, MPI_INTEGER, MPI_STATUS_IGNORE, error)
    call expect_failure(error)
    call MPI_File_write(file, 1, 1, MPI_INTEGER, ierror=code, status=MPI_STATUS_IGNORE)
    call MPI_Error_class(code, class)
    call MPI_File_write_all(file, 1, 1, MPI_INTEGER, MPI_STATUS_IGNORE, error)
    if (class /= 0) call MPI_Barrier(MPI_COMM_SELF, error)
    call MPI_File_write_shared(file, 1, 1, MPI_INTEGER, MPI_STATUS_IGNORE, error)
    call MPI_File_close(file, error)
    call MPI_Finalize(error)
contains
    subroutine expect_failure(given)
        integer :: given
        if (given == MPI_SUCCESS) error stop
    end subroutine
end program
