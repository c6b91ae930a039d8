! What MPICH's two modules have besides the routines, and Fortran's sentinels.
module sums
    use mpi_f08
    implicit none
contains
    subroutine add(in, inout, length, datatype)
        use iso_c_binding
        type(c_ptr), value :: in, inout
        integer :: length
        type(MPI_Datatype) :: datatype
        integer, pointer :: left(:), right(:)
        call c_f_pointer(in, left, [length])
        call c_f_pointer(inout, right, [length])
        if (datatype == MPI_INTEGER) right = left + right
    end subroutine
end module

subroutine with_integer_handles(total)
    use mpi
    implicit none
    integer :: total, sum, bytes(4), status(MPI_STATUS_SIZE), ierror
    integer(MPI_ADDRESS_KIND) :: value
    logical :: flag
    sum = 1
    call MPI_Allreduce(MPI_IN_PLACE, sum, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierror)
    call MPI_Recv(sum, 1, MPI_INTEGER, MPI_PROC_NULL, 0, MPI_COMM_WORLD, status, ierror)
    call MPI_Recv(sum, 1, MPI_INTEGER, MPI_PROC_NULL, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierror)
    if (sum /= total .or. status(MPI_SOURCE) /= MPI_PROC_NULL) error stop 'sentinels'
    if (any(MPI_STATUS_IGNORE /= 0)) error stop 'ignored'
    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_IO, value, flag, ierror)
    if (value /= MPI_ANY_SOURCE) error stop 'builtin'
    call MPI_Sizeof(1d0, bytes(1), ierror)
    call MPI_Sizeof([1_2], bytes(2), ierror)
    call MPI_Sizeof((1.0, 0.0), bytes(3), ierror)
    call MPI_Sizeof(flag, bytes(4), ierror)
    if (any(bytes /= [8, 2, 8, 4])) error stop 'sizes'
end subroutine

program modules
    use sums
    implicit none
    type(MPI_Comm) :: copy
    type(MPI_Op) :: op
    class(*), allocatable :: anything
    integer(MPI_ADDRESS_KIND) :: value
    integer :: rank, size, key, bytes, row(4), class, ierror
    logical :: flag
    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, size)
    call with_integer_handles(size)
    call MPI_Op_create(add, .true., op)
    row = 1
    call MPI_Allreduce(MPI_IN_PLACE, row, 2_MPI_COUNT_KIND, MPI_INTEGER, op, MPI_COMM_WORLD)
    call MPI_Op_free(op)
    call MPI_Sendrecv([7, 8], 2, MPI_INTEGER, 0, 0, row(2:4:2), 2, MPI_INTEGER, 0, 0, &
                      MPI_COMM_SELF, MPI_STATUS_IGNORE)
    if (any(row /= [size, 7, 1, 8]) .or. op /= MPI_OP_NULL) error stop 'section'
    call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, key, 0_MPI_ADDRESS_KIND)
    call MPI_Comm_set_attr(MPI_COMM_WORLD, key, 2_MPI_ADDRESS_KIND**40)
    call MPI_Comm_dup(MPI_COMM_WORLD, copy)
    call MPI_Comm_get_attr(copy, key, value, flag)
    call MPI_Sizeof((1d0, 0d0), bytes)
    if (value /= 2_8**40 .or. bytes /= 16) error stop 'attribute'
    call MPI_Comm_set_errhandler(copy, MPI_ERRORS_RETURN)
    call MPI_Bcast(key, 1, MPI_INTEGER, size, copy, ierror)
    call MPI_Error_class(ierror, class)
    if (class /= MPI_ERR_ROOT) error stop 'error'
    allocate (anything, source=copy)
    if (storage_size(anything) /= 32) error stop 'class'
    call MPI_Comm_free(copy)
    call MPI_Finalize()
    if (rank == 0) print '(a)', 'ok'
end program
