! MPI-IO in the form that FORM names: 77 for mpif.h, 90 for the mpi module, 2008 for mpi_f08.
#if FORM == 2008
#define HANDLE(name) type(name)
#else
#define HANDLE(name) integer
#endif
program files
#if FORM == 2008
    use mpi_f08
    implicit none
    type(MPI_Status) :: status
#elif FORM == 90
    use mpi
    implicit none
    integer :: status(MPI_STATUS_SIZE)
#else
    implicit none
    include 'mpif.h'
    integer :: status(MPI_STATUS_SIZE)
#endif
    integer(MPI_OFFSET_KIND), parameter :: zero = 0
    character(*), parameter :: name = 'résumé 1.dat'
    HANDLE(MPI_File) :: file
    integer :: rank, ranks, error, place, items, mine(12)
    integer, asynchronous :: grid(0:5, 0:4)

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
    mine = [(100 * rank + place, place = 1, 12)]
    call write_blocks()
    if (rank == 0) call read_as_stream()
#if FORM != 77
    call read_into_sections()
#endif
    call append()
    call miss_the_file()
    call MPI_Finalize(error)
    if (rank == 0) print '(a)', 'ok'
contains
    subroutine open_file(mode)
        integer, intent(in) :: mode
        call MPI_File_open(MPI_COMM_WORLD, name // '   ', mode, MPI_INFO_NULL, file, error)
    end subroutine

    subroutine view_own_block()
        HANDLE(MPI_Datatype) :: block
        call MPI_Type_create_subarray(2, [4 * ranks, 3], [4, 3], [4 * rank, 0], MPI_ORDER_FORTRAN, &
                                      MPI_INTEGER, block, error)
        call MPI_Type_commit(block, error)
        call MPI_File_set_view(file, zero, MPI_INTEGER, block, 'external32', MPI_INFO_NULL, error)
        call MPI_Type_free(block, error)
    end subroutine

    subroutine write_blocks()
        HANDLE(MPI_Datatype) :: etype, filetype
        integer(MPI_OFFSET_KIND) :: displacement
        character(MPI_MAX_DATAREP_STRING) :: representation
        call open_file(MPI_MODE_CREATE + MPI_MODE_EXCL + MPI_MODE_WRONLY)
        call view_own_block()
        call MPI_File_get_view(file, displacement, etype, filetype, representation, error)
        if (representation /= 'external32' .or. etype /= MPI_INTEGER) error stop 'view'
        call MPI_Type_free(filetype, error)
        grid = -1
        grid(1:4, 1:3) = reshape(mine, [4, 3])
        ! The other name of the etype.
        call MPI_File_write_all(file, grid(1:4, 1:3), 12, MPI_INTEGER4, MPI_STATUS_IGNORE, error)
        call MPI_File_close(file, error)
        if (file /= MPI_FILE_NULL) error stop 'close'
    end subroutine

    subroutine read_as_stream()
        integer :: whole(4, ranks, 3), unit, other
        open (newunit=unit, file=name, access='stream', convert='big_endian', action='read')
        read (unit) whole
        close (unit)
        do other = 1, ranks
            if (any([whole(:, other, :)] /= mine + 100 * (other - 1))) error stop 'content'
        end do
    end subroutine

#if FORM != 77
    subroutine read_into_sections()
        HANDLE(MPI_Request) :: request
        call open_file(MPI_MODE_RDONLY)
        call view_own_block()
        grid = -1
        call MPI_File_read_all_begin(file, grid(4:1:-1, 1:3), 12, MPI_INTEGER, error)
        call MPI_File_read_all_end(file, grid(4:1:-1, 1:3), status, error)
        if (any([grid(4:1:-1, 1:3)] /= mine) .or. count(grid == -1) /= 18) error stop 'split'
        grid = -1
        call MPI_File_iread_at(file, zero + 8, grid(1:4, 1:3), 12, MPI_INTEGER, request, error)
        call MPI_Wait(request, status, error)
        call MPI_Get_count(status, MPI_INTEGER, items, error)
        if (items /= 4 .or. count(grid == -1) /= 26) error stop 'short count'
        if (any(grid(1:4, 1) /= mine(9:))) error stop 'short read'
        call MPI_File_close(file, error)
    end subroutine
#endif

    subroutine append()
        character(8) :: letters
        call open_file(MPI_MODE_RDWR + MPI_MODE_APPEND + MPI_MODE_DELETE_ON_CLOSE)
        call MPI_File_set_atomicity(file, .true., error)
        call MPI_File_write_ordered(file, achar(iachar('a') + rank), 1, MPI_CHARACTER, status, error)
        call MPI_Barrier(MPI_COMM_WORLD, error)
        letters = ''
        call MPI_File_read(file, letters, len(letters), MPI_CHARACTER, status, error)
        if (letters /= 'abcdefgh'(:ranks)) error stop 'append'
        call MPI_File_close(file, error)
    end subroutine

    subroutine miss_the_file()
        call open_file(MPI_MODE_RDONLY)
        if (error /= MPI_ERR_NO_SUCH_FILE .or. file /= MPI_FILE_NULL) error stop 'missing'
    end subroutine
end program
