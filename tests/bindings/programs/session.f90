! Array sections in calls that have no communicator, in a program that has no MPI_COMM_WORLD.
program session_only
    use mpi_f08
    implicit none
    type(MPI_Session) :: session
    type(MPI_Group) :: group
    type(MPI_Comm) :: comm
    integer :: rank, place, error
    integer, asynchronous :: table(2, 3)

    call MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, session)
    call MPI_Group_from_session_pset(session, 'mpi://WORLD', group)
    call MPI_Comm_create_from_group(group, 'all', MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, comm)
    call MPI_Group_free(group)
    call MPI_Comm_rank(comm, rank)
    table(1, :) = [(10 * rank + place, place = 1, 3)]
    call through_a_file()
    call through_a_window()
    call through_a_message()
    call MPI_Comm_free(comm)
    call MPI_Session_finalize(session)
    if (rank == 0) print '(a)', 'ok'
contains
    subroutine through_a_file()
        type(MPI_File) :: file
        integer(MPI_OFFSET_KIND) :: offset
        offset = 12 * rank
        table(2, :) = 0
        call MPI_File_open(comm, 'table', MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, file)
        call MPI_File_write_at_all(file, offset, table(1, :), 3, MPI_INTEGER, MPI_STATUS_IGNORE)
        call MPI_File_read_at(file, offset, table(2, :), 3, MPI_INTEGER, MPI_STATUS_IGNORE)
        if (any(table(2, :) /= table(1, :))) error stop 'file'
        call MPI_File_set_errhandler(file, MPI_ERRORS_RETURN)
        call MPI_File_read(file, table(2, :), 4, MPI_INTEGER, MPI_STATUS_IGNORE, error)
        if (error /= MPI_ERR_BUFFER) error stop 'handler of the file'
        call MPI_File_close(file)
    end subroutine

    subroutine through_a_window()
        integer(MPI_ADDRESS_KIND), parameter :: zero = 0
        type(MPI_Win) :: window
        integer, asynchronous :: sums(3)
        sums = 1
        call MPI_Win_create(sums, zero + 12, 4, MPI_INFO_NULL, comm, window)
        call MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN)
        call MPI_Win_fence(0, window)
        call MPI_Accumulate(table(1, :), 3, MPI_INTEGER4, rank, zero, 3, MPI_INTEGER, MPI_SUM, window)
        call MPI_Put(table(1, :), 4, MPI_INTEGER, rank, zero, 4, MPI_INTEGER, window, error)
        if (error /= MPI_ERR_BUFFER) error stop 'handler of the window'
        call MPI_Win_fence(0, window)
        if (any(sums /= table(1, :) + 1)) error stop 'window'
        call MPI_Win_free(window)
    end subroutine

    subroutine through_a_message()
        type(MPI_Request) :: request
        type(MPI_Message) :: message
        table(2, :) = 0
        call MPI_Isend(table(1, :), 3, MPI_INTEGER, rank, 0, comm, request)
        call MPI_Mprobe(rank, 0, comm, message, MPI_STATUS_IGNORE)
        call MPI_Mrecv(table(2, :), 3, MPI_INTEGER, message, MPI_STATUS_IGNORE)
        call MPI_Wait(request, MPI_STATUS_IGNORE)
        if (any(table(2, :) /= table(1, :))) error stop 'message'
    end subroutine
end program
