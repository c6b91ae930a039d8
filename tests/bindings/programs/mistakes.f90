! The argument chooses a mistake, or with `habits` what only looks like one.
module state
    double precision :: field(0:9, 2:4), work(100)
    type particle
        integer :: id
        real :: x(3)
    end type
    type(particle) :: particles(5)
end module

subroutine share_integers(values, count)
    use mpi_f08
    integer :: count, values(1)
    call MPI_Bcast(values, count, MPI_INTEGER, 0, MPI_COMM_WORLD)
end subroutine

program mistakes
    use mpi_f08
    use state
    implicit none
    integer :: rank, first, rest(10), as_integers(10), few(4)
    real :: as_reals(10)
    real, allocatable :: never(:)
    type(MPI_Request) :: request
    character(20) :: mistake
    common /totals/ first, rest
    equivalence (as_reals, as_integers)
    save as_reals

    call get_command_argument(1, mistake)
    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    select case (mistake)
    case ('habits')
        call MPI_Bcast(first, 11, MPI_INTEGER, 0, MPI_COMM_WORLD)
        call MPI_Bcast(as_reals, 10, MPI_REAL, 0, MPI_COMM_WORLD)
        call MPI_Bcast(as_integers, 10, MPI_INTEGER, 0, MPI_COMM_WORLD)
        call MPI_Bcast(field(0, 3), 20, merge(MPI_REAL8, MPI_DOUBLE_PRECISION, rank == 0), 0, &
                       MPI_COMM_WORLD)
        few = 0
        call share_integers(few, 4)
        call share_integers(work(11), 20)
    case ('rank')
        call MPI_Send(few, 4, MPI_INTEGER, &
                      ! A comment between its lines.
                      7, 0, MPI_COMM_WORLD)
    case ('type')
        call MPI_Bcast(FIELD(3, 3), 2, MPI_REAL, 0, MPI_COMM_WORLD)
    case ('common')
        call MPI_Bcast(rest, 11, MPI_INTEGER, 0, MPI_COMM_WORLD)
    case ('section')
        call MPI_Bcast(few(::2), 3, MPI_INTEGER, 0, MPI_COMM_WORLD)
    case ('race')
        call MPI_Irecv(particles(2)%x, 3, MPI_REAL, 1 - rank, 0, MPI_COMM_WORLD, request)
        particles(2)%x(2) = 1
        call MPI_Send(as_reals, 3, MPI_REAL, 1 - rank, 0, MPI_COMM_WORLD)
        call MPI_Wait(request, MPI_STATUS_IGNORE)
    case ('crash')
        never(rank + 1) = 1
    case ('stop')
        if (rank == 1) stop 3
        call MPI_Barrier(MPI_COMM_WORLD)
    end select
    call MPI_Finalize()
end program
