! With mpif.h, the receive is left with a copy of the row that is gone.
program copied
    implicit none
    include 'mpif.h'
    integer :: table(4, 3) = 1, row(3) = 7, request, error

    call MPI_Init(error)
    call MPI_Irecv(table(1, :), 3, MPI_INTEGER, 0, 0, MPI_COMM_SELF, &
                   request, error)
    call MPI_Send(row, 3, MPI_INTEGER, 0, 0, MPI_COMM_SELF, error)
    call MPI_Wait(request, MPI_STATUS_IGNORE, error)
    call MPI_Finalize(error)
end program
