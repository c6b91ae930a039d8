! Built with -fdefault-real-8. "right" is right on a cluster, and every other case is wrong there.
program promoted
    use facade
#if FORM == 2008
    use mpi_f08
    implicit none
    type(MPI_Datatype) :: row
#else
    implicit none
    include 'mpif.h'
    integer :: row
#endif
    character(16) :: name
    type(cell) :: cells(2)
    real :: x = 1.5, y = 0, few(3) = 7
    real(4) :: narrow = 1.5, total = 0
    integer :: rank, error

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Type_vector(2, 1, 2, MPI_REAL, row, error)
    call MPI_Type_commit(row, error)
    allocate(field(2, 2), cells(1)%values(2))
    call get_command_argument(1, name)
    select case (name)
    case ('right')
        call right()
    case ('sum')
        call MPI_Allreduce(2 * x, & ! an expression, (and a comment
                           y, 1, MPI_REAL, MPI_SUM, MPI_COMM_WORLD, error)
    case ('module')
        if (rank >= 0) call MPI_Bcast(field(1, 2), 1, row, 0, MPI_COMM_WORLD, error)
    case ('renamed')
        call MPI_Bcast(renamed, 1, MPI_REAL, 0, MPI_COMM_WORLD, error)
    case ('inherited')
        call MPI_Bcast(cells(max(1, rank))%mass, 1, MPI_REAL, 0, MPI_COMM_WORLD, error)
    case ('class')
        call share(cells(1))
    case ('double')
        call share_double(1d0)
#if FORM == 2008
    case ('keyword')
        call MPI_Bcast(count=1, datatype=MPI_REAL, buffer=x, root=0, comm=MPI_COMM_WORLD)
#endif
    end select
    call MPI_Type_free(row, error)
    call MPI_Finalize(error)
contains
    subroutine share(one)
        class(cell) :: one
        call MPI_Bcast(one%values, 2, MPI_REAL, 0, MPI_COMM_WORLD, error)
    end subroutine

    subroutine share_double(value)
        double precision, value :: value
        call MPI_Bcast(value, 1, MPI_DOUBLE_PRECISION, 0, MPI_COMM_WORLD, error)
    end subroutine

    subroutine share_any(buffer, datatype)
        real :: buffer(*)
#if FORM == 2008
        type(MPI_Datatype) :: datatype
#else
        integer :: datatype
#endif
        call MPI_Bcast(buffer, 2, datatype, 0, MPI_COMM_WORLD, error)
    end subroutine

    subroutine right()
        real(4) :: field(2) ! hides the module's
        call MPI_Allreduce(x, y, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
        call MPI_Allreduce(MPI_IN_PLACE, y, 1, MPI_REAL8, MPI_SUM, MPI_COMM_WORLD, error)
        call MPI_Allreduce(real(x, 4), total, 1, MPI_REAL, MPI_SUM, MPI_COMM_WORLD, error)
        call MPI_Bcast(cells(1)%charge, 1, MPI_REAL, 0, MPI_COMM_WORLD, error)
        call MPI_Bcast(field, 2, MPI_REAL, 0, MPI_COMM_WORLD, error)
        call MPI_Bcast(twin, 1, MPI_REAL, 0, MPI_COMM_WORLD, error)
        call MPI_Bcast(few, 6, MPI_REAL, 0, MPI_COMM_WORLD, error)
        call MPI_Bcast(x, 0, MPI_REAL, 0, MPI_COMM_WORLD, error)
        call MPI_Send(x, 1, MPI_REAL, MPI_PROC_NULL, 0, MPI_COMM_WORLD, error)
        call MPI_Type_free(row, error)
        call MPI_Type_create_hindexed(1, [1], [loc(narrow) - loc(x)], MPI_REAL, row, error)
        call MPI_Type_commit(row, error)
        call MPI_Bcast(x, 1, row, 0, MPI_COMM_WORLD, error)
        call share_any(few, MPI_REAL)
        if (rank == 0) then
            call MPI_Gather(narrow, 1, MPI_REAL, field, 1, MPI_REAL, 0, MPI_COMM_WORLD, error)
            if (y == 6 .and. total == 3 .and. all(field == 1.5)) print '(a)', 'ok'
        else
            call MPI_Gather(narrow, 1, MPI_REAL, x, 1, MPI_REAL, 0, MPI_COMM_WORLD, error)
        end if
    end subroutine
end program
