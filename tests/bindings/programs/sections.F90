! Random array sections through every way that a buffer can take. The compiler's own assignment of
! the same section is the model.
program sections
    use mpi_f08
    implicit none
    integer, parameter :: n = 6
    integer, asynchronous :: mine(n, n, n), got(n, n, n)
    integer :: theirs(n, n, n), expected(n, n, n)
    integer :: rank, ranks, left, right, round, seed = 1, place
    integer :: low(3), high(3), step(3), items
    type(MPI_Datatype) :: triple, gapped

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    left = modulo(rank - 1, ranks)
    right = modulo(rank + 1, ranks)
    mine = reshape([(1000 * rank + place, place = 1, n**3)], shape(mine))
    theirs = mine + 1000 * (left - rank)
    call MPI_Type_contiguous(3, MPI_INTEGER, triple)
    call MPI_Type_create_resized(MPI_INTEGER, 0_MPI_ADDRESS_KIND, 8_MPI_ADDRESS_KIND, gapped)
    call MPI_Type_commit(triple)
    call MPI_Type_commit(gapped)

    do round = 1, 60
        call choose_section()
        call exchange(below(items + 1), MPI_INTEGER, 1, 1)
        call exchange(items / 3, triple, 3, 1)
        call exchange((items + 1) / 2, gapped, 1, 2)
        call reduce()
    end do
    call reduce_again_and_again()
    call share_a_section()
    call put()
    call components()

    call MPI_Type_free(triple)
    call MPI_Type_free(gapped)
    call MPI_Finalize()
    if (rank == 0) print '(a)', 'ok'
contains
    integer function below(bound)
        integer, intent(in) :: bound
        seed = modulo(seed * 75 + 74, 65537)
        below = modulo(seed, bound)
    end function

    subroutine choose_section()
        integer :: axis
        do axis = 1, 3
            low(axis) = 1 + below(n) * below(2)
            high(axis) = n - below(n) * below(2)
            step(axis) = sign(1 + below(2), high(axis) - low(axis))
        end do
        items = product((high - low) / step + 1)
    end subroutine

#define SECTION(a) a(low(1):high(1):step(1), low(2):high(2):step(2), low(3):high(3):step(3))

    ! The datatype has `width` integers, and takes every `spacing`-th one.
    subroutine exchange(count, datatype, width, spacing)
        integer, intent(in) :: count, width, spacing
        type(MPI_Datatype), intent(in) :: datatype
        type(MPI_Request) :: requests(2)
        type(MPI_Status) :: statuses(2)
        integer :: flat(items), sent(items), counted, last
        got = 0
        call MPI_Irecv(SECTION(got), &
                       count, datatype, left, 0, MPI_COMM_WORLD, requests(1))
        call MPI_Isend(SECTION(mine), &
                       count, datatype, right, 0, MPI_COMM_WORLD, requests(2))
        call MPI_Waitall(2, requests, statuses)
        call MPI_Get_count(statuses(1), datatype, counted)
        sent = pack(SECTION(theirs), .true.)
        last = min(items, count * width * spacing)
        flat = 0
        flat(1:last:spacing) = sent(1:last:spacing)
        expected = 0
        SECTION(expected) = &
            reshape(flat, (high - low) / step + 1)
        if (any(got /= expected) .or. counted /= count) error stop 'exchange'
        if (any(requests /= MPI_REQUEST_NULL)) error stop 'requests'
    end subroutine

    subroutine reduce()
        type(MPI_Request) :: request
        logical :: is_done
        expected = 0
        SECTION(expected) = &
            SECTION(mine) + 1000 * (ranks - 1 - rank)
        got = 0
        call MPI_Iallreduce(SECTION(mine), &
                            SECTION(got), &
                            items, MPI_INTEGER, MPI_MAX, MPI_COMM_WORLD, request)
        is_done = .false.
        do while (.not. is_done)
            call MPI_Request_get_status(request, is_done, MPI_STATUS_IGNORE)
        end do
        if (any(got /= expected)) error stop 'nonblocking reduction'
        got = 0
        SECTION(got) = &
            SECTION(mine)
        call MPI_Wait(request, MPI_STATUS_IGNORE)
        call MPI_Allreduce(MPI_IN_PLACE, SECTION(got), &
                           items, MPI_INTEGER, MPI_MAX, MPI_COMM_WORLD)
        if (any(got /= expected)) error stop 'reduction in place'
    end subroutine

    subroutine reduce_again_and_again()
        type(MPI_Request) :: request
        got = 0
        call MPI_Allreduce_init(got(1, :, 1), got(2, n:1:-1, 1), n, MPI_INTEGER, MPI_SUM, &
                                MPI_COMM_WORLD, MPI_INFO_NULL, request)
        do round = 1, 3
            got(1, :, 1) = [(round * place, place = 1, n)]
            call MPI_Start(request)
            call MPI_Wait(request, MPI_STATUS_IGNORE)
            if (any(got(2, n:1:-1, 1) /= ranks * got(1, :, 1))) error stop 'persistent'
        end do
        call MPI_Request_free(request)
    end subroutine

    ! Two collectives and the program each write their own elements of one section.
    subroutine share_a_section()
        type(MPI_Request) :: requests(2)
        integer, asynchronous :: ones(ranks), places(ranks, 2)
        ones = 1
        places = reshape([(place, place = 0, 2 * ranks - 1)], shape(places))
        got = -1
        do round = 1, 2
            call MPI_Iallgatherv(mine(round, 1, 1), 1, MPI_INTEGER, got(1, :, :), ones, &
                                 places(:, round), MPI_INTEGER, MPI_COMM_WORLD, requests(round))
        end do
        got(1, n, n) = 55
        call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
        if (any([got(1, :, :)] /= [((1000 * place + round, place = 0, ranks - 1), round = 1, 2), &
                                   (-1, place = 2 * ranks + 1, n * n - 1), 55])) error stop 'shared'
    end subroutine

    subroutine put()
        type(MPI_Win) :: window
        got = 0
        call MPI_Win_create(got, 4_MPI_ADDRESS_KIND * n**3, 4, MPI_INFO_NULL, MPI_COMM_WORLD, window)
        call MPI_Win_fence(0, window)
        call MPI_Accumulate(mine(2, n:1:-1, 3), n, MPI_INTEGER, right, 0_MPI_ADDRESS_KIND, n, &
                            MPI_INTEGER, MPI_SUM, window)
        call MPI_Win_fence(0, window)
        if (any(got(:, 1, 1) /= theirs(2, n:1:-1, 3))) error stop 'accumulate'
        call MPI_Win_free(window)
    end subroutine

    subroutine components()
        type particle
            double precision :: mass
            integer :: id
        end type
        type(particle), target, asynchronous :: particles(4)
        integer, pointer :: ids(:)
        type(MPI_Request) :: request
        particles = particle(0.5d0, rank + 7)
        ids => particles%id
        call MPI_Ibcast(ids, 4, MPI_INTEGER, 0, MPI_COMM_WORLD, request)
        call MPI_Wait(request, MPI_STATUS_IGNORE)
        if (any(particles%id /= 7) .or. any(particles%mass > 0.5d0)) error stop 'pointer'
        particles%id = rank + 9
        call MPI_Ibcast(particles%id, 4, MPI_INTEGER, 0, MPI_COMM_WORLD, request)
        call MPI_Wait(request, MPI_STATUS_IGNORE)
        if (any(particles%id /= 9)) error stop 'component'
    end subroutine
end program
