! Each file routine here fails, and returns an error that nobody looks at.
program lost_data
    use mpi
    implicit none
    integer(MPI_OFFSET_KIND), parameter :: zero = 0
    integer :: file, uncommitted, error, values(2) = 1

    call MPI_Init(error)
    call MPI_Type_vector(2, 1, 2, MPI_INTEGER, uncommitted, error)
    call MPI_File_open(MPI_COMM_WORLD, '/dev/full', MPI_MODE_WRONLY, MPI_INFO_NULL, file, error)
    call MPI_File_set_view(file, zero, MPI_INTEGER, uncommitted, 'native', MPI_INFO_NULL, error)
    call MPI_File_write_all(file, values, 2, MPI_INTEGER, MPI_STATUS_IGNORE, error)
    call MPI_File_write_at(file, zero - 4, values, 2, MPI_INTEGER, MPI_STATUS_IGNORE, error)
    call MPI_File_read(file, values, 2, MPI_INTEGER, MPI_STATUS_IGNORE, error)
    call MPI_File_close(file, error)
    call MPI_File_open(MPI_COMM_WORLD, '/dev/null', MPI_MODE_RDONLY, MPI_INFO_NULL, file, error)
    call MPI_File_write(file, values, 2, MPI_INTEGER, MPI_STATUS_IGNORE, error)
    call MPI_File_close(file, error)
    call MPI_Finalize(error)
end program
