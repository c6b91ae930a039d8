! MPI from Fortran, with the mpi_f08 module. The ranks share a grid by rows, and each needs a copy
! of its neighbours' edge rows. Fortran stores an array by columns, so a row is not contiguous; as an
! array section it can be sent all the same.
program halo
    use mpi_f08
    implicit none
    integer, parameter :: rows = 3, columns = 5
    ! Rows 0 and rows + 1 are the copies. ASYNCHRONOUS tells the compiler that the array may change
    ! between MPI_Irecv and MPI_Waitall.
    double precision, asynchronous :: grid(0:rows + 1, columns)
    type(MPI_Request) :: requests(4)
    integer :: rank, ranks, above, below, row, wrong

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    above = modulo(rank - 1, ranks)
    below = modulo(rank + 1, ranks)
    do row = 1, rows
        grid(row, :) = values_of_row(rank * rows + row)
    end do

    call MPI_Irecv(grid(0, :), columns, MPI_DOUBLE_PRECISION, above, 1, MPI_COMM_WORLD, requests(1))
    call MPI_Irecv(grid(rows + 1, :), columns, MPI_DOUBLE_PRECISION, below, 2, MPI_COMM_WORLD, &
                   requests(2))
    call MPI_Isend(grid(rows, :), columns, MPI_DOUBLE_PRECISION, below, 1, MPI_COMM_WORLD, &
                   requests(3))
    call MPI_Isend(grid(1, :), columns, MPI_DOUBLE_PRECISION, above, 2, MPI_COMM_WORLD, requests(4))
    call MPI_Waitall(4, requests, MPI_STATUSES_IGNORE)

    wrong = count(abs(grid(0, :) - values_of_row(above * rows + rows)) > 0) + &
            count(abs(grid(rows + 1, :) - values_of_row(below * rows + 1)) > 0)
    call MPI_Allreduce(MPI_IN_PLACE, wrong, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
    if (rank == 0) then
        print '(a, *(f5.1))', 'the row below rank 0:', grid(rows + 1, :)
        print '(2a)', 'fortran: ', trim(merge('ok   ', 'WRONG', wrong == 0))
    end if
    call MPI_Finalize()
    if (wrong /= 0) stop 1
contains
    function values_of_row(number) result(values)
        integer, intent(in) :: number
        double precision :: values(columns)
        integer :: column
        values = [(number + column / 10d0, column = 1, columns)]
    end function
end program
