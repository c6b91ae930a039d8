! With mpif.h, the receive is left with a copy of the row that is gone. It is cancelled, since a
! message would damage the heap.
program copied
    implicit none
    include 'mpif.h'
    integer :: table(4, 3) = 1, request, error

    call MPI_Init(error)
    call MPI_Irecv(table(1, :), 3, MPI_INTEGER, 0, 0, MPI_COMM_SELF, &
                   request, error)
    call MPI_Cancel(request, error)
    call MPI_Wait(request, MPI_STATUS_IGNORE, error)
    call MPI_Finalize(error)
end program
