! The two modules and C (mixed.c) in one program.
module callbacks
    use mpi_f08
    implicit none
    integer(MPI_ADDRESS_KIND) :: deleted = 0
contains
    subroutine copy_plus_state(comm, key, state, old, new, flag, ierror)
        type(MPI_Comm) :: comm
        integer :: key, ierror
        integer(MPI_ADDRESS_KIND) :: state, old, new
        logical :: flag
        new = old + state
        flag = comm == MPI_COMM_WORLD .and. key /= MPI_KEYVAL_INVALID
        ierror = MPI_SUCCESS
    end subroutine

    subroutine note_deletion(comm, key, value, state, ierror)
        type(MPI_Comm) :: comm
        integer :: key, ierror
        integer(MPI_ADDRESS_KIND) :: value, state
        deleted = value
        ierror = merge(MPI_SUCCESS, MPI_ERR_OTHER, state == 5)
    end subroutine

    subroutine add_pairs(in, inout, length, datatype)
        use iso_c_binding
        type(c_ptr), value :: in, inout
        integer(MPI_COUNT_KIND) :: length
        type(MPI_Datatype) :: datatype
        integer, pointer :: left(:), right(:)
        integer :: bytes
        call MPI_Type_size(datatype, bytes)
        call c_f_pointer(in, left, [length * bytes / 4])
        call c_f_pointer(inout, right, [length * bytes / 4])
        right = left + right
    end subroutine
end module

subroutine with_integer_handles(comm)
    use mpi
    implicit none
    integer :: comm, rank, requests(2), ierror
    integer, asynchronous :: grid(3, 3)
    call MPI_Comm_rank(comm, rank, ierror)
    grid = rank
    call MPI_Irecv(grid(1, :), 3, MPI_INTEGER, 1 - rank, 0, comm, requests(1), ierror)
    call PMPI_Isend(grid(3, :), 3, MPI_INTEGER, 1 - rank, 0, comm, requests(2), ierror)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, ierror)
    call PMPI_Allreduce(MPI_IN_PLACE, grid(2, :), 3, MPI_INTEGER, MPI_SUM, comm, ierror)
    if (any(grid /= spread([1 - rank, 1, rank], 2, 3))) error stop 'mpi module'
end subroutine

program mixed
    use callbacks
    implicit none
    interface
        subroutine look_from_c(comm, key, status, ignored) bind(c)
            import
            type(MPI_Comm) :: comm
            integer :: key
            type(MPI_Status) :: status, ignored
        end subroutine
    end interface
    integer :: rank
    call MPI_Init()
    call MPI_Comm_rank(comm=MPI_COMM_WORLD, rank=rank)
    call with_integer_handles(MPI_COMM_WORLD%MPI_VAL)
    call attributes()
    call kinds()
    call large_counts()
    call MPI_Finalize()
    if (rank == 0) print '(a)', 'ok'
contains
    subroutine attributes()
        type(MPI_Comm) :: copy
        type(MPI_Status) :: status
        class(*), allocatable :: anything
        integer(MPI_ADDRESS_KIND) :: value
        integer :: key
        logical :: flag
        call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, value, flag)
        if (.not. flag .or. value /= 2**30 - 1) error stop 'builtin'
        call MPI_Comm_create_keyval(copy_plus_state, note_deletion, key, 5_MPI_ADDRESS_KIND)
        call MPI_Comm_set_attr(MPI_COMM_WORLD, key, 2_MPI_ADDRESS_KIND**40)
        call MPI_Comm_dup(MPI_COMM_WORLD, copy)
        call look_from_c(copy, key, status, MPI_STATUS_IGNORE)
        call MPI_Comm_get_attr(copy, key, value, flag)
        if (deleted /= 2_8**40 + 5 .or. value /= 77 .or. status%MPI_TAG /= 6) error stop 'from C'
        allocate (anything, source=copy)
        call MPI_Comm_free(copy)
        if (deleted /= 77) error stop 'deletion'
    end subroutine

    subroutine kinds()
        integer, parameter :: quad = selected_real_kind(30), huge_int = selected_int_kind(30)
        real(quad) :: fine
        complex(quad) :: turn
        integer(huge_int) :: wide
        type(MPI_Datatype) :: datatype, again
        integer :: bytes
        call MPI_Type_create_f90_real(30, MPI_UNDEFINED, datatype)
        call MPI_Type_create_f90_real(30, MPI_UNDEFINED, again)
        fine = 2.0_quad**(-100 * rank)
        call MPI_Allreduce(MPI_IN_PLACE, fine, 1, datatype, MPI_SUM, MPI_COMM_WORLD)
        if (nint((fine - 1) * 2.0_quad**100) /= 1 .or. again /= datatype) error stop 'real'
        call MPI_Sizeof(turn, bytes)
        call MPI_Type_match_size(MPI_TYPECLASS_COMPLEX, bytes, datatype)
        turn = (1, 2)
        call MPI_Allreduce(MPI_IN_PLACE, turn, 1, datatype, MPI_PROD, MPI_COMM_WORLD)
        if (abs(turn - (-3, 4)) > 0 .or. datatype /= MPI_COMPLEX32) error stop 'complex'
        wide = -2_huge_int**100 + rank
        call MPI_Allreduce(MPI_IN_PLACE, wide, 1, MPI_INTEGER16, MPI_MAX, MPI_COMM_WORLD)
        if (wide /= 1 - 2_huge_int**100) error stop 'integer'
    end subroutine

    subroutine large_counts()
        type(MPI_Datatype) :: datatype
        type(MPI_Op) :: op
        integer(MPI_COUNT_KIND) :: large
        integer :: small, values(4)
        call MPI_Type_contiguous(2_MPI_COUNT_KIND**33, MPI_REAL, datatype)
        call MPI_Type_size(datatype, large)
        call MPI_Type_size(datatype, small)
        call MPI_Type_free(datatype)
        if (large /= 2_8**35 .or. small /= MPI_UNDEFINED) error stop 'size'
        call MPI_Type_contiguous(2, MPI_INTEGER, datatype)
        call MPI_Type_commit(datatype)
        call MPI_Op_create_c(add_pairs, .true., op)
        values = [1, 2, 3, rank]
        call MPI_Allreduce(MPI_IN_PLACE, values, 2_MPI_COUNT_KIND, datatype, op, MPI_COMM_WORLD)
        if (any(values /= [2, 4, 6, 1])) error stop 'operation'
        call MPI_Op_free(op)
        call MPI_Type_free(datatype)
    end subroutine
end program
