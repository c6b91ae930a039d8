! With mpif.h, a section that has gaps is passed as a copy, which is gone when the call returns.
program copied
    implicit none
    include 'mpif.h'
    type particle
        integer :: number, charge
    end type
    type(particle), allocatable :: particles(:)
    character(16) :: name
    integer :: table(4, 3) = 1, row(3), rank, request, window, error
    integer, allocatable :: large(:, :)

    call MPI_Init(error)
    call get_command_argument(1, name)
    select case (name)
    case ('right')
        table(2, :) = 5
        call exchange(table(2, :), table(1, :))
        call post(table(:, 2))
        call MPI_Send(table(1, :), 3, MPI_INTEGER, 0, 0, MPI_COMM_SELF, error)
        call MPI_Wait(request, MPI_STATUS_IGNORE, error)
        if (all(table(:3, 2) == 5)) print '(a)', 'ok'
    case ('receive')
        call MPI_Irecv(table(1, :), 3, MPI_INTEGER, 0, 0, MPI_COMM_SELF, &
                       request, error)
    case ('caller')
        call post(table(1, :))
    case ('persistent')
        call MPI_Send_init(table(1, :), 3, MPI_INTEGER, 0, 0, MPI_COMM_SELF, request, error)
    case ('get')
        call MPI_Win_create(row, 12_8, 4, MPI_INFO_NULL, MPI_COMM_SELF, window, error)
        call MPI_Win_fence(0, window, error)
        call MPI_Get(table(1, :), 3, MPI_INTEGER, 0, 0_8, 3, MPI_INTEGER, window, error)
    case ('large')
        allocate(large(2, 50000), source=1)
        call MPI_Isend(large(1, :), 50000, MPI_INTEGER, 0, 0, MPI_COMM_SELF, request, error)
    case ('small')
        call MPI_Isend(table(1, :), 3, MPI_INTEGER, 0, 0, MPI_COMM_SELF, request, error)
        call MPI_Recv(row, 3, MPI_INTEGER, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE, error)
        call MPI_Wait(request, MPI_STATUS_IGNORE, error)
    case ('unused')
        call MPI_Irecv(table(1, :), 3, MPI_INTEGER, MPI_PROC_NULL, 0, MPI_COMM_SELF, request, error)
        call MPI_Wait(request, MPI_STATUS_IGNORE, error)
        call MPI_Ibcast(table(1, :), 0, MPI_INTEGER, 0, MPI_COMM_WORLD, request, error)
        call MPI_Wait(request, MPI_STATUS_IGNORE, error)
        call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
        ! It has gaps except at the root.
        call MPI_Ireduce(rank, table(1:3:1 + rank, 1), 1, MPI_INTEGER, MPI_SUM, 0, MPI_COMM_WORLD, &
                         request, error)
        call MPI_Wait(request, MPI_STATUS_IGNORE, error)
    case ('component')
        ! It is cancelled, since a message would damage the heap.
        allocate(particles(3), source=particle(1, 2))
        call MPI_Irecv(particles%charge, 3, MPI_INTEGER, 0, 0, MPI_COMM_SELF, request, error)
        call MPI_Cancel(request, error)
        call MPI_Wait(request, MPI_STATUS_IGNORE, error)
    end select
    call MPI_Finalize(error)
contains
    subroutine post(into)
        integer :: into(3)
        call MPI_Irecv(into, 3, MPI_INTEGER, 0, 0, MPI_COMM_SELF, request, error)
    end subroutine

    subroutine exchange(from, into)
        integer :: from(3), into(3)
        call post(into)
        call MPI_Send(from, 3, MPI_INTEGER, 0, 0, MPI_COMM_SELF, error)
        call MPI_Wait(request, MPI_STATUS_IGNORE, error)
    end subroutine
end program
